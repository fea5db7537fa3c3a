SELECT DISTINCT intent FROM summaries WHERE intent != ''
