"""Explanations that an organiser might bring."""

import sys
import time

import numpy as np
from PIL import ImageOps


def picture_and_words(image, question, answer):
    return [(ImageOps.invert(image), f"{question} {answer}"), "<b>Look</b> at the block."]


def picture(image, question, answer):
    return np.asarray(image)


def too_many(image, question, answer):
    return ["a", "b", "c"]


def a_number(image, question, answer):
    return 0.5


def a_book(image, question, answer):
    return "word " * 100_000


def raw_scores(image, question, answer):
    return np.zeros((2, 90, 120, 7))


def raising(image, question, answer):
    raise KeyError("layer4")


def leaving(image, question, answer):
    sys.exit(3)


def hanging(image, question, answer):
    time.sleep(600)
