//! The one way in which flags and keywords override a config.

use serde::Serialize;
use toml::{Table, Value};

use super::{ClusterSettings, Settings};
use crate::message::Advise;
use crate::{ColorOptions, Effort, Error, Result};

/// Settings by their keys, with the values that a config can hold.
pub type Keywords = Table;

/// An override on the left leaves behind what the config says on the right.
const RULED_OUT: [(&[&str], &[&str]); 6] = [
    (&["path", "url", "generate"], &["path", "url", "generate"]),
    (&["gpus"], &["cpu", "workers"]),
    (&["cpu", "workers"], &["gpus"]),
    (&["partitioner", "partition_file"], &["partitioner", "partition_file"]),
    (&["clusters", "height"], &["clusters", "height"]),
    (&["clusters"], &["min_cluster_size"]),
];

fn mistake(error: impl ToString) -> Error {
    Error::usage(error.to_string().trim().replace('\n', " "))
}

/// The keys in which `flags` differ from their defaults.
pub fn given<T: Serialize + Default>(flags: &T) -> Result<Table> {
    let [mut flags, usual] =
        [Table::try_from(flags).map_err(mistake)?, Table::try_from(T::default()).map_err(mistake)?];
    flags.retain(|key, value| usual.get(key) != Some(value));
    Ok(flags)
}

/// The name of the table that has this key.
fn table_of(key: &str) -> Option<String> {
    let (mst, color, points, knn, pairs, cluster) = Default::default();
    let all = Settings {
        mst: Some(mst),
        color: Some(color),
        points: Some(points),
        knn: Some(knn),
        pairs: Some(pairs),
        cluster: Some(cluster),
        ..Settings::default()
    };
    let tables = serde_json::to_value(all).ok()?;
    tables
        .as_object()?
        .iter()
        .find(|(_, table)| table.get(key).is_some())
        .map(|(name, _)| name.clone())
}

impl Settings {
    /// Puts each override, such as `effort = "best"`, in the table that has its key.
    pub fn merged(mut self, overrides: Table) -> Result<Self> {
        // Another method or effort leaves behind the details of the config's.
        let is_given = |key: &&str| overrides.contains_key(*key);
        let mut about_clusters = overrides.clone();
        about_clusters.retain(|key, _| ["method", "clusters", "height", "seeds"].contains(&key));
        let method = about_clusters.try_into::<ClusterSettings>().map_err(mistake)?.named_method();
        let effort = overrides.get("effort").and_then(|effort| effort.clone().try_into().ok());
        if let Some(cluster) =
            self.cluster.as_mut().filter(|it| method.is_some_and(|new| new != it.method()))
        {
            *cluster = Default::default();
        }
        if let Some(color) =
            self.color.as_mut().filter(|it| effort.is_some_and(|new: Effort| new != it.effort()))
        {
            let (problem, balance) = (color.problem, color.balance);
            *color = ColorOptions { problem, balance, ..Default::default() };
        }
        if ["metric", "unit", "box"].iter().any(is_given)
            || is_given(&"k") && (self.knn.is_some() || self.is_of_either())
        {
            self.points.get_or_insert_default();
        }

        let mut tables = Table::try_from(&self).map_err(mistake)?;
        for (_, left_behind) in RULED_OUT.iter().filter(|(keys, _)| keys.iter().any(is_given)) {
            for table in tables.iter_mut().filter_map(|(_, table)| table.as_table_mut()) {
                table.retain(|key, _| !left_behind.contains(&key));
            }
        }
        for (key, value) in overrides {
            let name =
                table_of(&key).ok_or_else(|| mistake(format!("`{key}` is not a setting")))?;
            let Some(Value::Table(table)) = tables.get_mut(&name) else {
                let cause =
                    format!("this job has no [{name}] table, which is where `{key}` belongs");
                return Err(Error::Usage(if name == "points" {
                    cause.give("metric", ()).when("for points")
                } else {
                    cause.into()
                }));
            };
            table.insert(key, value);
        }
        tables.try_into().map_err(mistake)
    }

    /// Whether the input says if it is a graph or points.
    pub(super) fn is_of_either(&self) -> bool {
        self.cluster.is_some()
            && self.mst.is_none()
            && self.color.is_none()
            && self.partition.is_none()
    }
}
