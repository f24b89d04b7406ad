"""Catalogues, whose items are suggested like sentences and supply phrases."""
