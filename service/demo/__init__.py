"""The bundled scene."""
