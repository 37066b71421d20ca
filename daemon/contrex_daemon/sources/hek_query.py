"""The process in which sunpy words a search of HEK: see hek_client.py. It prints the query."""

import json
import sys
from typing import Any

from astropy.table import Table
from astropy.utils import iers
from sunpy.net import attrs
from sunpy.net.hek import HEKClient


class _Printer(HEKClient):  # type: ignore[misc]
    def _download(self, data: dict[str, Any]) -> Any:
        """sunpy's own has no timeout and no last page, and its table fails on an empty time."""
        json.dump({key.replace("operator", "op"): value for key, value in data.items()}, sys.stdout)
        return Table()


if __name__ == "__main__":
    # astropy would otherwise fetch a table of leap seconds, past our transport.
    iers.conf.auto_download = False
    _Printer().search(attrs.Time(*sys.argv[1:]), attrs.hek.FL, attrs.hek.FRM.Name == "SWPC")
