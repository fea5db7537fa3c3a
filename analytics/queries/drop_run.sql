ALTER TABLE relabel_rows DROP PARTITION tuple({run:String})
