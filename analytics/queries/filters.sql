-- include turn_filters
    AND ({intent:String} = '' OR intent = {intent:String} OR startsWith(intent, concat({intent:String}, '/')))
    AND ({topic:String} = '' OR topic = {topic:String})
