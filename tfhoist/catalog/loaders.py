"""Libraries whose results are plain data, whatever else their calls may do."""

PACKAGES = frozenset(
    "array bz2 calendar cloudpickle codecs configparser ConfigParser decimal dill fractions gzip "
    "hashlib hickle lmdb lzma marshal msgpack nibabel optparse pydicom shelve SimpleITK soundfile "
    "sqlite3 statistics tarfile tifffile uuid wave xml zipfile zlib".split()
)
FUNCTIONS = frozenset({"joblib.load"})

MAPPING_METHODS = frozenset({"map", "imap", "imap_unordered"})
"""Those of pools and executors, which give what their function returns."""
WHOLE_FILES = frozenset(
    "numpy.load numpy.loadtxt numpy.genfromtxt scipy.io.loadmat cv2.imread imageio.imread "
    "scipy.misc.imread skimage.io.imread pandas.read_csv".split()
)
EMPTY_ARRAYS = frozenset({"numpy.zeros", "numpy.empty", "numpy.ndarray"})


def gives_data(name: str) -> bool:
    return name in FUNCTIONS or name.partition(".")[0] in PACKAGES
