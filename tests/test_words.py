from slopewise import words


def test_two_numbers_get_the_digits_that_tell_them_apart():
    assert words.contrasted(0.3454, 0.4997) == "0.345, not 0.500"
    assert words.contrasted(2.0041, 2.0012) == "2.004, not 2.001"
    assert words.contrasted(1012.2, 1008.1) == "1012, not 1008"
    assert words.contrasted(9.76, 9.76 + 1e-12) == "still 9.76"
    assert words.contrasted(0.99999, 0.99996, words.r_squared) == "0.99999, not 0.99996"
    assert words.contrasted(1, 1 - 1e-9, words.r_squared, "against") == "still 1.0000"


def test_what_rounding_leaves_of_a_zero_is_zero():
    assert words.measured(-6.85e-33, 0.4) == "0"
    assert words.measured(-6.85e-33, 2e-34) == "-6.85e-33"
