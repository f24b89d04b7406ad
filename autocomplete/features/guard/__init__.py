"""Recognising personal data, links and secrets, which the guard never suggests.

Whether a text is sensitive is judged whenever it is indexed. The sentence's column `sensitive` only
lets the admin's lists find the candidates, so a rule that finds more texts needs a migration that
marks them.
"""
