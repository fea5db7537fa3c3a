bundle IN {bundles:Array(String)}
