"""The files of a surveying step's plan that methods write, and that runs and reports read."""
