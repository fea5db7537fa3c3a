SELECT content FROM bundle_file_rows FINAL WHERE sha256 = {sha256:String} ORDER BY part
