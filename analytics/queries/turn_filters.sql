    AND ({queue:String} = '' OR queue = {queue:String})
    AND ({channel:String} = '' OR channel = {channel:String})
    AND ({language:String} = '' OR language = {language:String})
