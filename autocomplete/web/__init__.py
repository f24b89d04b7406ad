"""The HTTP interface: Flask, and the files of the search box and the pages."""
