action = {action:String}
    AND ({turn:String} = '' OR toString(turn_id) = {turn:String}) AND ({field:String} = '' OR toString(field) = {field:String})
