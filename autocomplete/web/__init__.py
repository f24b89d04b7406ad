"""The HTTP interface: the routes, who may call them, and the files of the search box and pages.

`site.Route` declares a route, `dispatch.respond` answers every request, and `app` hands both to
Flask. It works under any WSGI server. What only `serve` needs is in `server`.
"""
