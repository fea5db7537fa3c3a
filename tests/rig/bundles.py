"""Bundles that differ from the starter in one known way."""

import json

import msgspec

from tonewire.models.bundle import DESCRIPTION, MANIFEST, STARTER, load_bundle, manifest_of


def with_threshold(folder, negative):
    """It calls a turn negative exactly when `p_negative` is at least this, and none positive."""
    content = load_bundle().content
    description = json.loads(content[DESCRIPTION])
    description["sentiment"] |= {"negative_threshold": negative, "positive_threshold": 2}
    folder.mkdir()
    for name in content.keys() - {DESCRIPTION}:
        (folder / name).symlink_to(STARTER / name)
    (folder / DESCRIPTION).write_bytes(written := json.dumps(description).encode())
    (folder / MANIFEST).write_bytes(msgspec.json.encode(manifest_of(content | {DESCRIPTION: written})))
    return folder


def damage(database, bundle):
    """Overwrites the stored copy of its description, which it shares with no other."""
    sha256 = manifest_of(bundle.content).sha256[DESCRIPTION]
    database.insert("bundle_file_rows", [{"sha256": sha256, "part": 0, "content": b"{}"}])
