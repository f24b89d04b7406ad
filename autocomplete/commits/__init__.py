"""One commit from end to end: validate, queue, write and publish."""
