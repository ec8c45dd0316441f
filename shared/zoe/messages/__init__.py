"""Everything that travels on the streams."""

from importlib import import_module
from pkgutil import iter_modules

# Importing a module makes its messages decodable.
for _module in iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
