"""The view, which the page and `status` show, says what is so."""

from chromaloop.simulators.press.console import State
from tests.console.commands.running import call
from tests.firmware_bridge.press.rig import dated_a_week_ago, unnumbered, wait_for


def test_the_view_gives_the_reason_for_which_an_approval_is_then_refused(rigs):
    rig = rigs.running("approve")
    sheet = rig.pull().proposal
    assert rig.view.approval_refusal is None

    def is_refused(cause):
        wait_for(lambda: cause in (rig.view.approval_refusal or ""))
        told = rig.view.approval_refusal
        assert f"Proposal {sheet} cannot be approved." in call("status", rig.station_file).stdout
        answer = rig.command("approve", proposal=sheet)
        return (answer.outcome, answer.reason) == ("refused", told)

    rig.console.remote_allowed = False
    assert is_refused("does not allow")
    rig.console.remote_allowed, rig.console.state = True, State.FAULT
    assert is_refused("state fault")
    rig.console.state = State.PRINTING
    wait_for(lambda: rig.view.approval_refusal is None)
    rig.console.print_sheets(rig.loop.setup.limits.max_scan_age_impressions + 1)
    assert is_refused("too old")


def test_old_files_are_not_the_last_scan_but_a_new_one_of_doubtful_age_is(rigs):
    rig = rigs.idle()
    sheet = rig.console.print_sheets(5)[-1]
    (rig.scans / "old.txt").write_text(rig.scanner.cgats(sheet, rig.bar))
    (rig.scans / "empty.txt").write_text("CGATS.17\nBEGIN_DATA\nEND_DATA\n")
    with rig.running():
        wait_for(lambda: [each.outcome for each in rig.decisions].count("ignored") == 2)
        assert rig.view.ignored is None
        rig.pull(edit=lambda text: dated_a_week_ago(unnumbered(text)))
        assert "may be of an old sheet" in rig.view.ignored


def test_the_running_job_is_told_from_another_of_its_name(rigs):
    rig = rigs.running()
    (rig.folder / "copy.toml").write_text(rig.job_file.read_text())
    running, copy = (f"Job ({rig.folder.name}/{name}.toml)" for name in ("job", "copy"))
    assert (set(rig.view.jobs), rig.view.running_job) == ({running, copy}, running)
    rig.command("job", job=copy)
    assert rig.view.running_job == copy


def test_status_shows_a_nudge_before_the_first_scan(rigs):
    rig = rigs.running()
    rig.command("nudge", ink="C", density=-0.04)
    assert "The C target is nudged by -0.04 D." in call("status", rig.station_file).stdout
