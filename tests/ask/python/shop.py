"""Tests for pytest, of which two fail."""
import pytest


class Cart:
    def __init__(self):
        self.discount = 0
        self.prices = []

    def apply(self, code):
        self.discount = {"HALF": 5}[code]  # shop

    def total(self):
        return sum(self.prices) * (100 - self.discount) // 100


@pytest.fixture
def cart():
    made = Cart()
    made.prices += [30, 70]
    return made


def test_unknown_code(cart):
    with pytest.raises(KeyError):
        cart.apply("FREE")


@pytest.mark.xfail
def test_known_bug(cart):
    assert cart.total() == 0


def test_skipped():
    pytest.skip("not today")


def test_half(cart):
    cart.apply("HALF")
    assert cart.total() == 50


def test_other(cart):
    cart.discount = None  # other
    cart.total()
