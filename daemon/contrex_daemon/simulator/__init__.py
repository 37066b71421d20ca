"""A simulated Sun, served on loopback in the wire formats of JSOC, SWPC and HEK."""

from contrex_daemon.simulator.faults import Answer, Fault
from contrex_daemon.simulator.services import SimulatedServices
from contrex_daemon.simulator.sun import SimulatedSun

__all__ = ["Answer", "Fault", "SimulatedServices", "SimulatedSun"]
