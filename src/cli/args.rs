//! The commands and their flags.

use std::path::PathBuf;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::config::{
    Bytes, ClusterSettings, DeviceSettings, InputSettings, KnnSettings, MstSettings, PairsSettings,
    PointSettings, RunSettings, Settings, given,
};
use crate::generate::Recipe;
use crate::job::export::ExportSettings;
use crate::job::picture::PlotSettings;
use crate::job::predict::PredictSettings;
use crate::{ColorOptions, ReadOptions};

#[derive(Parser)]
#[command(name = "mst-cluster", version, about, max_term_width = 100)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,

    /// Print the summary as one JSON object
    #[arg(long, global = true)]
    pub json: bool,
}

const OF_EDGES: &[&str] = &["source_column", "target_column", "weight_column"];
const OF_PARTS: &[&str] = &["parts", "partitioner", "partition_file"];
const OF_POINTS: &[&str] = &["columns", "missing", "min_present", "packed_bits", "transpose"];

const GRAPH_FORMATS: &str = "table, parquet, xlsx, graphml, hdf5, dimacs, egr, mtx, metis or npz";
const POINT_FORMATS: &str = "table, parquet, xlsx, hdf5, npy, fvecs, tsplib or arff";

/// Commands share groups of flags, of which these do not apply. Each reads only these formats.
const INAPPLICABLE: [(&str, &[&[&str]], &str); 6] = [
    ("knn", &[OF_EDGES, OF_PARTS, &["approximate"]], POINT_FORMATS),
    ("pairs", &[OF_EDGES, OF_PARTS, &["approximate", "k"]], POINT_FORMATS),
    ("predict", &[OF_EDGES, OF_PARTS], POINT_FORMATS),
    ("color", &[OF_POINTS, &["weight_column"]], GRAPH_FORMATS),
    ("partition", &[OF_POINTS, &["weight_column"]], GRAPH_FORMATS),
    ("convert", &[OF_POINTS], GRAPH_FORMATS),
];

const OUTPUTS: [(&str, &str); 6] = [
    ("mst", ".h5, .csv, .tsv, .parquet, .graphml, .nwk or .mtx"),
    ("knn", ".h5, .csv, .tsv, .parquet or .graphml"),
    ("pairs", ".h5, .csv, .tsv, .parquet or .graphml"),
    ("cluster", ".h5, .csv, .tsv, .parquet, .graphml or .nwk"),
    ("color", ".h5, .csv, .tsv or .parquet"),
    ("partition", ".h5, .csv, .tsv, .parquet or .part"),
];

/// The parser, whose help offers only what applies to each command.
pub fn parser() -> clap::Command {
    // Advice is pasted after the flags that are there, and may give one of them another value.
    let mut all = Arguments::command().args_override_self(true);
    for (name, hidden, formats) in INAPPLICABLE {
        let help =
            format!("The input's format, if neither its name nor its content tells it: {formats}");
        all = all.mut_subcommand(name, |command| {
            command.mut_args(|flag| match flag.get_id().as_str() {
                "format" => flag.help(&help).hide_possible_values(true),
                id if hidden.concat().contains(&id) => flag.hide(true),
                _ => flag,
            })
        });
    }
    for (name, formats) in OUTPUTS {
        let help = format!("Where the result goes: {formats} [default: only the summary]");
        all = all.mut_subcommand(name, |command| {
            command.mut_args(|flag| if flag.get_id() == "output" { flag.help(&help) } else { flag })
        });
    }
    all
}

#[derive(Subcommand)]
pub enum Command {
    /// Run the job that a config file describes; flags override it
    #[command(after_help = "Example:\n  mst-cluster run --gpus 0,1 configs/usa.toml")]
    Run {
        /// A TOML file
        config: PathBuf,

        /// Read this file in place of the config's input
        #[arg(long = "input", value_name = "FILE")]
        path: Option<PathBuf>,

        #[command(flatten)]
        mst: MstSettings,

        #[command(flatten)]
        color: ColorOptions,

        #[command(flatten)]
        points: PointSettings,

        #[command(flatten)]
        knn: KnnSettings,

        #[command(flatten)]
        pairs: PairsSettings,

        #[command(flatten)]
        cluster: ClusterSettings,

        #[command(flatten)]
        common: Common,
    },

    /// Find the minimum spanning forest of a graph, or the exact tree of a point set
    #[command(after_help = "Example:\n  mst-cluster mst roads.gr.gz --verify -o forest.h5")]
    Mst {
        /// A graph or, with --points, a point set; plain or compressed
        #[arg(value_name = "INPUT")]
        path: PathBuf,

        /// The input is a point set, one point a row; --metric implies this
        #[arg(long = "points")]
        is_points: bool,

        #[command(flatten)]
        mst: MstSettings,

        #[command(flatten)]
        points: PointSettings,

        #[command(flatten)]
        common: Common,
    },

    /// Find each point's exact nearest neighbours
    #[command(after_help = "Example:\n  mst-cluster knn points.csv -k 16 -o neighbours.h5")]
    Knn {
        /// A point set, plain or compressed
        #[arg(value_name = "POINTS")]
        path: PathBuf,

        #[command(flatten)]
        points: PointSettings,

        #[command(flatten)]
        knn: KnnSettings,

        #[command(flatten)]
        common: Common,
    },

    /// List all pairs of points within a radius
    #[command(after_help = "Example:\n  mst-cluster pairs points.csv --radius 0.5 -o pairs.csv")]
    Pairs {
        /// A point set, plain or compressed
        #[arg(value_name = "POINTS")]
        path: PathBuf,

        #[command(flatten)]
        pairs: PairsSettings,

        #[command(flatten)]
        points: PointSettings,

        #[command(flatten)]
        common: Common,
    },

    /// Cluster a point set, or cut the forest of a graph or of a saved result
    #[command(
        after_help = "Example:\n  mst-cluster cluster points.csv --method hdbscan --min-cluster-size 15 -o clusters.csv"
    )]
    Cluster {
        /// A point set, a graph, or an .h5 result with a forest
        #[arg(value_name = "INPUT|RESULT")]
        path: PathBuf,

        #[command(flatten)]
        cluster: ClusterSettings,

        #[command(flatten)]
        points: PointSettings,

        #[command(flatten)]
        common: Common,
    },

    /// Give new points the clusters of a saved result
    #[command(
        after_help = "Example:\n  mst-cluster predict clusters.h5 new.csv -o new-clusters.csv"
    )]
    Predict(PredictSettings),

    /// Colour a graph so that no two neighbours have one colour
    #[command(
        after_help = "Example:\n  mst-cluster color conflicts.col --effort best -o colors.csv"
    )]
    Color {
        /// A graph file, plain or compressed
        #[arg(value_name = "INPUT")]
        path: PathBuf,

        #[command(flatten)]
        color: ColorOptions,

        #[command(flatten)]
        common: Common,
    },

    /// Split a graph into parts that need equal memory, and report the cut
    #[command(after_help = "Example:\n  mst-cluster partition roads.gr.gz --parts 8 -o parts.h5")]
    Partition {
        /// A graph file, plain or compressed
        #[arg(value_name = "INPUT")]
        path: PathBuf,

        #[command(flatten)]
        common: Common,
    },

    /// Check a saved result against its input, independently of the solvers
    #[command(after_help = "Example:\n  mst-cluster verify forest.h5 roads.gr.gz")]
    Verify {
        /// An .h5 result
        result: PathBuf,

        /// The input file, or the .toml config that names the input
        #[arg(value_name = "INPUT")]
        path: PathBuf,

        /// The queries of a result that has some [default: where they were]
        #[arg(long, value_name = "FILE")]
        queries: Option<PathBuf>,

        /// Cap on host memory; a graph that exceeds it is streamed [default: what is available]
        #[arg(long, value_name = "SIZE")]
        host_memory: Option<Bytes>,

        #[command(flatten)]
        input: ReadOptions,
    },

    /// Print the summary of a saved result
    #[command(after_help = "Example:\n  mst-cluster show forest.h5")]
    Show {
        /// An .h5 result
        result: PathBuf,
    },

    /// Write a saved result as a table, a graph or a tree, with the input's names
    #[command(after_help = "Example:\n  mst-cluster export forest.h5 -o forest.graphml")]
    Export(ExportSettings),

    /// Draw a saved result
    #[command(
        after_help = "Example:\n  mst-cluster plot forest.h5 --coordinates roads.co.gz -o forest.png"
    )]
    Plot(PlotSettings),

    /// Write a graph in another format
    #[command(after_help = "Example:\n  mst-cluster convert roads.gr.gz -o roads.egr")]
    Convert {
        /// A graph file, plain or compressed
        #[arg(value_name = "INPUT")]
        path: PathBuf,

        #[command(flatten)]
        output: GraphOutput,

        #[command(flatten)]
        input: ReadOptions,
    },

    /// Write a seeded graph or point set
    #[command(
        after_help = "Example:\n  mst-cluster generate road --vertices 1000000 -o roads.gr.gz"
    )]
    Generate {
        #[command(flatten)]
        recipe: Recipe,

        #[command(flatten)]
        output: GraphOutput,
    },

    /// List the GPUs, driver and NCCL found, or say why not
    #[command(after_help = "Example:\n  mst-cluster devices --json")]
    Devices,

    /// Print the completions for a shell
    #[command(after_help = "Example:\n  source <(mst-cluster completions bash)")]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
pub struct Common {
    #[command(flatten)]
    run: RunSettings,

    #[command(flatten)]
    input: ReadOptions,

    #[command(flatten)]
    devices: DeviceSettings,
}

impl Common {
    pub fn overrides(&self) -> crate::Result<[toml::Table; 3]> {
        Ok([given(&self.run)?, given(&self.input)?, given(&self.devices)?])
    }

    /// Settings without a task.
    pub fn into_settings(self, path: Option<PathBuf>) -> Settings {
        let input = InputSettings::file(path, self.input);
        Settings { input, devices: self.devices, run: self.run, ..Settings::default() }
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
pub struct GraphOutput {
    /// The file to write; its extension gives the format
    #[arg(value_name = "OUTPUT")]
    target: Option<PathBuf>,

    /// The same as a flag, which may replace an existing file
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
}

impl GraphOutput {
    pub fn into_path(self) -> PathBuf {
        self.output.or(self.target).unwrap_or_default()
    }
}
