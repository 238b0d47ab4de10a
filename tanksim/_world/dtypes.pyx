"""The kernel's structs as numpy types. A Vec comes out as a complex number, x + yi."""

import numpy as np

from tanksim._kernel.base.tuning cimport Kit
from tanksim._kernel.sim.body cimport Control
from tanksim._kernel.sim.state cimport Brain, Bullet, Disc, Event, Pose, Prop, Ref, Tank

cdef Tank tank
cdef Control control
cdef Brain brain
cdef Ref ref
cdef Pose pose
cdef Bullet bullet
cdef Prop prop
cdef Disc disc
cdef Kit kit
cdef Event event

TANK = np.asarray(<Tank[:1]>&tank).dtype
CONTROL = np.asarray(<Control[:1]>&control).dtype
BRAIN = np.asarray(<Brain[:1]>&brain).dtype
REF = np.asarray(<Ref[:1]>&ref).dtype
POSE = np.asarray(<Pose[:1]>&pose).dtype
BULLET = np.asarray(<Bullet[:1]>&bullet).dtype
PROP = np.asarray(<Prop[:1]>&prop).dtype
DISC = np.asarray(<Disc[:1]>&disc).dtype
KIT = np.asarray(<Kit[:1]>&kit).dtype
EVENT = np.asarray(<Event[:1]>&event).dtype
