"""The registry of file formats: how a file starts, and its reader.

A reader takes the file, the names asked for and the options, and returns a `Source`. It is listed
as "module:name" in this package, so that only the one in use is imported.
"""

import re

TEXT, WORKBOOK = "delimited:DelimitedSource", "workbook:WorkbookSource"
_READERS = {
    rb"PAR1": "lazy:parquet",
    rb"ARROW1": "lazy:arrow",
    rb"\xff\xff\xff\xff": "lazy:arrow_stream",
    rb'(\xef\xbb\xbf)?\s*\{\s*"': "json_files:lines",
    rb'(\xef\xbb\xbf)?\s*\[\s*\{\s*"': "json_files:records",
    rb"PK\x03\x04|\xd0\xcf\x11\xe0": WORKBOOK,
    rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01": "labelled:stata",
    rb"\$FL[23]@": "labelled:spss",
    rb"\x00{12}\xc2\xea\x81\x60": "labelled:sas",
    rb"HEADER RECORD\*{7}LIB": "labelled:sas_transport",
}
START_BYTES = 64


def reader_of(start: bytes) -> str:
    return next((reader for magic, reader in _READERS.items() if re.match(magic, start)), TEXT)
