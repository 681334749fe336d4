"""A copy-on-write picture of the file system, made of symbolic links.

`/data/a.txt` stands at `<base>/data/a.txt`. Whatever has not been written is a link to the
real file or folder. Before a write, each linked folder on the way becomes a real folder of
links, and the file becomes a copy.
"""

import errno
import os
import shutil
import stat

# A run must not find the repository's credentials in its copy.
LEFT_OUT = (".git", ".git-credentials", ".netrc", "_netrc")
MAX_COPY_BYTES = 1 << 30
_MAX_LINKS = 40


class TooLarge(Exception):
    """A file would have to be copied in order to be changed."""


def is_within(path, folder):
    # type: (str, str) -> bool
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


class Mirror(object):
    def __init__(self, base):
        # type: (str) -> None
        self.base = base

    def image(self, path):
        # type: (str) -> str
        """Where an absolute path stands in the mirror."""
        return path if is_within(path, self.base) else (self.base + path).rstrip(os.sep)

    def link(self, real, image):
        # type: (str, str) -> None
        """The user's own links lead to the image of their target, so both see one file."""
        os.symlink(self.image(os.path.realpath(real)) if os.path.islink(real) else real, image)

    def fill(self, real, image):
        # type: (str, str) -> None
        os.mkdir(image)
        try:
            names = os.listdir(real)
        except OSError:
            return
        for name in names:
            if name not in LEFT_OUT:
                self.link(os.path.join(real, name), os.path.join(image, name))

    def leads_out(self, image):
        # type: (str) -> bool
        return os.path.islink(image) and not is_within(os.readlink(image), self.base)

    def is_untouched(self, path):
        # type: (str) -> bool
        """Whether the real path still holds what the program should see there."""
        image = self.base
        for part in self._parts(path):
            image = os.path.join(image, part)
            if os.path.islink(image):
                return self.leads_out(image) and os.readlink(image) == image[len(self.base) :]
            if not os.path.isdir(image):
                break
        return False

    def own(self, path, follow=True, keep=True):
        # type: (str, bool, bool) -> str
        """The image of a path, made safe to change.

        Without `follow`, only its folder is. Without `keep`, a file's content is not needed.
        """
        image, parts, links = self.base, self._parts(path), 0
        while parts:
            image = os.path.join(image, parts.pop(0))
            if not os.path.islink(image) or not (parts or follow):
                continue
            target = os.path.normpath(os.path.join(os.path.dirname(image), os.readlink(image)))
            if not is_within(target, self.base):
                self._detach(image, target, keep)
                continue
            links += 1
            if links > _MAX_LINKS:
                raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
            image, parts = self.base, self._parts(target) + parts
        return image

    def _detach(self, image, real, keep):
        # type: (str, str, bool) -> None
        mode = os.stat(real).st_mode if os.path.exists(real) else 0
        if mode and not (stat.S_ISDIR(mode) or stat.S_ISREG(mode)):
            return  # A pipe or a device holds nothing to lose.
        if keep and stat.S_ISREG(mode) and os.path.getsize(real) > MAX_COPY_BYTES:
            raise TooLarge(real)
        os.unlink(image)
        if stat.S_ISDIR(mode):
            self.fill(real, image)
        elif mode and keep:
            shutil.copy2(real, image)
        elif mode:
            open(image, "wb").close()

    def _parts(self, path):
        # type: (str) -> list[str]
        return [part for part in self.image(path)[len(self.base) :].split(os.sep) if part]
