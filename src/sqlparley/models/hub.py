"""Pretrained files, from a folder that the user filled or else from the model hub."""

from dataclasses import dataclass
from pathlib import Path

from sqlparley.errors import ModelError
from sqlparley.folders import cache_folder


@dataclass(frozen=True)
class HubModel:
    repository: str
    revision: str
    files: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.repository.partition("/")[2]

    def fetch(self) -> Path:
        """The folder that holds the files. The hub is asked only for those not on disk yet."""
        folder = cache_folder() / self.name
        if all((folder / file).is_file() for file in self.files):
            return folder

        import httpx2
        from huggingface_hub import hf_hub_download

        try:
            paths = [
                hf_hub_download(self.repository, f, revision=self.revision) for f in self.files
            ]
        except (OSError, httpx2.HTTPError) as error:
            raise ModelError(
                f"{self.name} is not on this machine, and fetching it failed "
                f"({type(error).__name__}). Try again online, or put {', '.join(self.files)} from "
                f"https://huggingface.co/{self.repository}/tree/{self.revision} into {folder}"
            ) from None
        return Path(paths[0]).parents[self.files[0].count("/")]
