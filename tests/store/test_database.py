import sqlite3

import pytest

from predcouncil.errors import InputError
from predcouncil.schemas.literature import Study
from predcouncil.store.database import FILE_NAME, FORMAT_VERSION, Fault, open_store
from predcouncil.store.studies import SCORE, remove_study, save_study


def test_a_second_writer_is_refused_and_a_reader_is_not(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.save("k", Study(id="a"))
        with pytest.raises(InputError, match="Another job"), open_store(tmp_path, write=True):
            pass
        with open_store(tmp_path) as reader:
            assert reader.result("k", Study).id == "a"


def test_an_interrupted_transaction_leaves_nothing(tmp_path):
    def interrupted(store):
        with store.transaction():
            store.save("a", Study(id="a"))
            raise KeyboardInterrupt

    with open_store(tmp_path, create=True) as store:
        with pytest.raises(KeyboardInterrupt):
            interrupted(store)
        assert not store.has("a")


def test_tallies_follow_the_current_slots(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.set_slots("s", SCORE, {("m", "F01"): "old"})
        store.save("old", Study(id="old"))
        store.set_slots("s", SCORE, {("m", "F01"): "done", ("m", "F02"): "bad", ("m", "F03"): "owed"})
        store.save("done", Study(id="done"))
        store.save("bad", Fault("why", lasting=False))
        assert store.tallies() == [(SCORE, "m", 1, 1, 1)]


def test_removing_a_study_keeps_what_another_one_shares(tmp_path):
    with open_store(tmp_path, create=True) as store:
        store.set_slots("a", SCORE, {("m", "1"): "own", ("m", "2"): "shared"})
        store.set_slots("b", SCORE, {("m", "2"): "shared"})
        for key in ("own", "shared"):
            store.save(key, Study(id=key))
        remove_study(store, "a")
        assert (store.has("own"), store.has("shared")) == (False, True)


def test_an_imported_id_is_never_taken_for_a_path(tmp_path):
    (tmp_path / "papers").mkdir()
    with open_store(tmp_path, create=True) as store:
        save_study(store, Study(id=".."))
        remove_study(store, "..")
    assert (tmp_path / FILE_NAME).exists()


def test_a_newer_format_a_damaged_file_and_an_empty_folder_are_named(tmp_path):
    with pytest.raises(InputError, match="holds no map"), open_store(tmp_path):
        pass
    sqlite3.connect(tmp_path / FILE_NAME).execute(
        f"PRAGMA user_version = {FORMAT_VERSION + 1}"
    ).connection.close()
    with pytest.raises(InputError, match="Upgrade"), open_store(tmp_path):
        pass
    (tmp_path / FILE_NAME).write_text("no database, but long enough to hold a header" * 9)
    with pytest.raises(InputError, match="not a database"), open_store(tmp_path, create=True):
        pass
