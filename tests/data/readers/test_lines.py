def test_fasttext_marks_are_labels_only_outside_a_table(saved, rows_of):
    marked = "__label__billing refund, late\n__label__a __label__b both\nlast __label__c\n"
    expected = [["refund, late", "billing"], ["both", '["a", "b"]'], ["last", "c"]]
    assert rows_of(saved(marked, "train.txt"))[1:] == expected
    assert rows_of(saved("text,label\n__label__x hi,a\n"))[1] == ["__label__x hi", "a"]
