SELECT DISTINCT bundle, manifest FROM bundle_rows
