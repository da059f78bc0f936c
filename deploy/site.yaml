# The site that a new container starts with. Add cameras here, or with POST /v1/cameras.
version: 1
name: site
cameras: []
