//! HDF5 datasets `u`, `v` and, optionally, `weight`, as in the forest of a result.

use std::cell::Cell;

use hdf5::{File, Group};

use super::arcs::Arcs;
use super::columns::{indices, integers, weights};
use super::stretch::{Stretch, Tally};
use crate::io::hdf5::{
    element_count, get_attribute, get_entries, get_labels, groups, has_format_version,
    has_label_dataset, is_numeric, members, only, put, put_attribute, put_fingerprint, put_labels,
    write_file,
};
use crate::io::limits;
use crate::io::options::ReadOptions;
use crate::io::output::Destination;
use crate::io::source::Fingerprint;
use crate::message::{Advise, Message, quoted};
use crate::model::{Graph, Labels, Weights};
use crate::progress::{Amount, Progress};
use crate::{Result, with_weights};

const VERTEX_COUNT: &str = "vertex_count";

pub fn groups_of_edges(file: &File) -> Result<Vec<String>, Message> {
    let has_ends = |group: &&Group| group.link_exists("u") && group.link_exists("v");
    Ok(groups(file)?.iter().filter(has_ends).map(|it| it.name()).collect())
}

fn group_of_edges(file: &File, options: &ReadOptions) -> Result<(Group, String), Message> {
    let name = match &options.dataset {
        Some(name) => name.clone(),
        None => only(groups_of_edges(file)?, "group with the datasets u and v")
            .map_err(|cause| cause.give("points", true).when("if it holds points"))?,
    };
    Ok((file.group(&name).map_err(|_| format!("there is no group `{name}`"))?, name))
}

/// Whether the group has only vectors of one length.
pub fn is_divisible(file: &File, options: &ReadOptions) -> Result<bool, Message> {
    let group = group_of_edges(file, options)?.0;
    let weight = options.weight_column.as_ref().map_or("weight", |column| &column.0);
    let mut shapes = Vec::from_iter(
        ["u", "v", weight].iter().filter_map(|name| Some(group.dataset(name).ok()?.shape())),
    );
    shapes.dedup();
    Ok(matches!(&shapes[..], [shape] if shape.len() == 1))
}

pub fn read(
    file: &File,
    options: &ReadOptions,
    needs_weight: bool,
    stretch: Stretch,
) -> Result<(Arcs, Tally, String), Message> {
    let (group, name) = group_of_edges(file, options)?;
    let shape = group.dataset("u").map(|it| it.shape()).unwrap_or_default();
    let (entries, bytes) = (
        shape.first().filter(|_| !stretch.is_whole()).map(|&count| stretch.of(count)),
        Cell::new(0),
    );
    let get_array = |group: &Group, name: &str| {
        let array = get_entries(group, name, entries.clone())?;
        bytes.set(
            bytes.get()
                + array.shape.iter().product::<usize>() * group.dataset(name)?.dtype()?.size(),
        );
        hdf5::Result::<_>::Ok(array)
    };
    let (u, v) = (get_array(&group, "u")?, get_array(&group, "v")?);
    let weight = match options.weight_column.as_ref().map(|column| column.0.as_str()) {
        Some(name) if needs_weight && name != "none" => Some(name),
        None if needs_weight && group.link_exists("weight") => Some("weight"),
        None if needs_weight => {
            let is_like_ends = |it: hdf5::Dataset| is_numeric(&it) && it.shape() == shape;
            let mut others = members(&group)?.into_iter().filter(|name| name != "u" && name != "v");
            if let Some(other) = others.find(|name| group.dataset(name).is_ok_and(is_like_ends)) {
                let cause =
                    format!("{} may hold the weights", quoted(&other)).give("weight_column", other);
                return Err(cause.give("weight_column", "none").when("for weights of 1"));
            }
            None
        }
        _ => None,
    };
    let (weights, weighed) = match weight {
        Some(name) => {
            (weights(get_array(&group, name)?, name)?, format!("weight {}", quoted(name)))
        }
        None => {
            (Weights::U32(vec![1; u.shape.iter().product()].into()), "every weight is 1".into())
        }
    };
    let read_as = format!("hdf5, group {}: source `u`; target `v`; {weighed}", quoted(&name));

    let arcs = match vertices(file)? {
        None => Arcs::between_wide_ids(&integers(u, "u")?, &integers(v, "v")?, weights)?,
        Some((vertex_count, labels)) => {
            let (u, v) = (indices(u, "u", vertex_count)?, indices(v, "v", vertex_count)?);
            Arcs { vertex_count, labels, u, v, weights }
        }
    };
    let tally = arcs.tally(bytes.get());
    Ok((arcs, tally, read_as))
}

/// If the file says how many vertices there are, `u` and `v` are indices. Otherwise they are ids.
fn vertices(file: &File) -> hdf5::Result<Option<(u32, Labels)>> {
    let labels = match has_label_dataset(file) || file.attr("first_id").is_ok() {
        true => get_labels(file)?,
        false => Labels::Consecutive { first_id: 0 },
    };
    let count = match labels.count() {
        Some(count) => count as u64,
        _ if file.attr(VERTEX_COUNT).is_ok() => get_attribute(file, VERTEX_COUNT)?,
        _ if has_format_version(file) => element_count(&file.dataset("components")?)? as u64,
        _ => return Ok(None),
    };
    limits::check_sizes(count, 0)?;
    if let Labels::Consecutive { first_id } = labels
        && first_id.checked_add_unsigned(count.saturating_sub(1)).is_none()
    {
        return Err(format!("first_id {first_id} leaves no room for {count} vertices").into());
    }
    Ok(Some((count as u32, labels)))
}

pub fn write(
    input: &Graph,
    made_from: &Fingerprint,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    progress.begin("Writing", Amount::Unknown);
    let graph = &input.edges;
    write_file(destination, progress, |file| {
        put_fingerprint(file, made_from)?;
        put_attribute(file, VERTEX_COUNT, &graph.vertex_count())?;
        put_labels(file, &input.labels)?;
        put(file, "u", graph.u())?;
        put(file, "v", graph.v())?;
        with_weights!(graph.weights(), weights => put(file, "weight", weights))
    })
}
