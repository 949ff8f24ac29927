//! `run` and its config files.

use crate::results::SMALL;
use crate::support::Folder;

#[test]
fn the_demo_runs_offline_and_its_result_verifies() {
    let folder = Folder::with("configs/demo.toml", include_str!("../../configs/demo.toml"));
    assert_eq!(folder.summary("run configs/demo.toml --cpu")["verified"], true);
    assert_eq!(folder.summary("verify configs/demo.h5 configs/demo.toml")["verified"], true);
}

#[test]
fn the_road_configs_run_with_a_file_in_place_of_the_download() {
    let configs = [
        ("ny", include_str!("../../configs/ny.toml")),
        ("usa", include_str!("../../configs/usa.toml")),
    ];
    for (name, config) in configs {
        let folder = Folder::with("job.toml", config);
        folder.write("in.gr", SMALL);
        assert_eq!(folder.summary("run job.toml --input in.gr --cpu")["total_weight"], 5);
        assert!(folder.results(&format!("{name}.h5")).forest.is_some());
    }
}

#[test]
fn paths_are_relative_to_the_config_and_flags_override_it() {
    let config = "[input]\npath = 'in.gr'\n[mst]\n[devices]\ngpus = [7, 8]\ndevice_memory = '1GiB'\n[run]\noutput = 'out.csv'\n";
    let folder = Folder::with("jobs/job.toml", format!("\u{feff}{}", config.replace('\n', "\r\n")));
    folder.write("jobs/in.gr", SMALL);
    assert_eq!(folder.summary("run jobs/job.toml --cpu")["total_weight"], 5);
    assert_eq!(folder.summary("run jobs/job.toml --cpu --maximum -o most.h5")["total_weight"], 15);
    assert!(folder.path("jobs/out.csv").exists());
    assert_eq!(folder.summary("verify most.h5 jobs/in.gr")["verified"], true);
}

#[test]
fn another_effort_drops_the_configs_tuning_and_keeps_its_problem() {
    let config = "[input]\npath = 'in.txt'\n[color]\nproblem = 'distance-2'\ntheta = 3\n";
    let folder = Folder::with("job.toml", config);
    folder.write("in.txt", "1 2\n1 3\n1 4\n1 5\n");
    assert_eq!(folder.summary("run job.toml --cpu --effort fast")["colors"], 5);
}

#[test]
fn mistakes_in_a_config_are_named() {
    for (config, mentions) in [
        ("[mst]\nmaximun = true\n", ["job.toml, line 2", "maximun"]),
        ("[knn]\nk = 3\n", ["line 2", "under [points]"]),
        ("[input]\nheadr = true\n", ["job.toml, line 1", "headr"]),
        ("[inptu]\n", ["job.toml, line 1", "inptu"]),
        ("[devices]\n\ngpus = [-1]\n", ["job.toml, line 3", "GPU numbers"]),
        ("[input.generate]\nkind = 'road'\nvertices = 9\nsede = 1\n", ["line 4", "sede"]),
    ] {
        Folder::with("job.toml", config).assert_fails("run job.toml", 1, &mentions);
    }
    Folder::with("job.toml", "[mst]\n").assert_fails("run job.toml", 2, &["[input]", "path"]);
    Folder::with("job.toml", "[input]\npath = 'a.gr'\n").assert_fails(
        "run job.toml",
        2,
        &["no task"],
    );
}
