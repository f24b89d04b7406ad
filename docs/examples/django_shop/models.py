from django.db import models

from autocomplete import DjangoSync
from django_shop import search


class Product(models.Model):
    id = models.BigAutoField(primary_key=True)
    name = models.CharField(max_length=200)
    sku = models.CharField(max_length=50, blank=True)


def as_item(product):
    url = f"/products/{product.pk}"
    return {"text": product.name, "keywords": [product.sku], "data": {"url": url}}


# After a bulk update, call products.resync().
products = DjangoSync(lambda: search.history(), Product, "products", as_item)
