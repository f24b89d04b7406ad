# The manual's site. Preview it with `.venv/bin/mkdocs serve`, or write it to site/ with
# `.venv/bin/mkdocs build`. The hook makes all paths relative to this folder.
site_name: searchbox-autocomplete
strict: true
hooks: [docs/tools/site.py]
watch: [README.md, CHANGELOG.md, CONTRIBUTING.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # The site loads nothing from other hosts.
  palette:
    primary: teal
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

nav:
  - Home: README.md
  - Tutorial: docs/tutorial.md
  - Guides:
      - docs/guides/go-live.md
      - docs/guides/catalogue.md
      - docs/guides/import.md
      - docs/guides/typos.md
      - docs/guides/moderate.md
      - docs/guides/not-suggested.md
      - docs/guides/shop.md
      - docs/guides/tenants.md
      - docs/guides/flask.md
      - docs/guides/django-fastapi.md
      - docs/guides/migrations.md
      - docs/guides/testing.md
      - docs/guides/deploy.md
      - docs/guides/serverless.md
      - docs/guides/upgrade.md
      - docs/guides/switching.md
  - Concepts:
      - docs/concepts/overview.md
      - docs/concepts/guarantees.md
      - docs/concepts/matching.md
      - docs/concepts/visibility.md
      - docs/concepts/privacy.md
      - docs/concepts/caches.md
      - docs/concepts/scaling.md
  - Reference:
      - docs/reference/commands.md
      - docs/reference/settings.md
      - docs/reference/python.md
      - docs/reference/results.md
      - docs/reference/seeding.md
      - docs/reference/http.md
      - docs/reference/routes.md
      - docs/reference/search-box.md
      - docs/reference/console.md
      - docs/reference/files.md
      - docs/reference/server.md
  - The project:
      - docs/benchmarks.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/architecture.md
