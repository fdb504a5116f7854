"""A worker that tells what its process sees. Workers can't import a test module, so it has its own."""

import os


class Probe:
    def __init__(self, advance):
        pass

    def variable(self, name):
        return os.environ.get(name)

    def file(self, path):
        with open(path, encoding="utf-8") as file:
            return file.read()
