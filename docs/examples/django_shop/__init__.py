"""A Django project that is its own only app.

export DJANGO_SETTINGS_MODULE=django_shop.settings DJANGO_SECRET_KEY=... SEARCH_TOKEN_SECRET=...
python -m django migrate
gunicorn --threads 8 django_shop.wsgi
"""
