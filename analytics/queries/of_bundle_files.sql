sha256 IN {files:Array(String)}
