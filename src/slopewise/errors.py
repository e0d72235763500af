"""Every error that bad input can cause. Each message names the cause and the remedy."""


class SlopewiseError(ValueError):
    """Bad input of any kind; the command exits with status 2."""


class FormulaError(SlopewiseError):
    """A formula or expression that cannot be read."""


class DataError(SlopewiseError):
    """A file, column or cell that cannot be used as it stands."""


class ColumnError(DataError):
    """A name that matches no column, or several."""


class FitError(SlopewiseError):
    """Readable data that cannot support the model asked for."""


class UnitError(SlopewiseError):
    """A conversion that cannot be made."""


class LimitError(SlopewiseError):
    """Input past one of the stated limits."""


class ModelFileError(SlopewiseError):
    """A saved model that is damaged or comes from a newer release."""


class OutputError(SlopewiseError):
    """A file that cannot be written."""
