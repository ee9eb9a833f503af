"""Statements about several parameters at once: joint regions and simultaneous bands."""

from credspan._stats.joint.bands import band
from credspan._stats.joint.density_regions import JointRegion, joint_region
from credspan._stats.joint.ellipsoids import Ellipsoid, ellipsoid

__all__ = ["Ellipsoid", "JointRegion", "band", "ellipsoid", "joint_region"]
