from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = (("django_shop", "0001_search"),)
    operations = (
        migrations.CreateModel(
            "Product",
            [
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("name", models.CharField(max_length=200)),
                ("sku", models.CharField(blank=True, max_length=50)),
            ],
        ),
    )
