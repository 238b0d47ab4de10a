import numpy as np

TANK: np.dtype[np.void]
CONTROL: np.dtype[np.void]
BRAIN: np.dtype[np.void]
REF: np.dtype[np.void]
POSE: np.dtype[np.void]
BULLET: np.dtype[np.void]
EVENT: np.dtype[np.void]
PROP: np.dtype[np.void]
DISC: np.dtype[np.void]
KIT: np.dtype[np.void]
