"""Statements about several parameters at once: joint regions and simultaneous bands."""

from credspan.joint.bands import band
from credspan.joint.ellipsoids import Ellipsoid, ellipsoid
from credspan.joint.level_sets import JointRegion, joint_region

__all__ = ["Ellipsoid", "JointRegion", "band", "ellipsoid", "joint_region"]
