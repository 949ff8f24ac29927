//! GeoParquet's column of points, as a column for each axis.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, StructArray};
use arrow_schema::{DataType, Fields};
use geo_traits::{CoordTrait, Dimensions, GeometryTrait, GeometryType, PointTrait};
use serde_json::Value;

use super::source::{Batches, Field, Source};
use crate::io::options::{Column, ReadOptions};
use crate::message::Message;

pub struct Geometry<'a> {
    source: &'a dyn Source,
    field: usize,
    axes: &'static [&'static str],
    /// Whether the axes are degrees, beside which a height is no coordinate.
    is_geographic: bool,
}

impl<'a> Geometry<'a> {
    /// None if the source has no such column, or the options choose others. The options that come with
    /// it choose its axes.
    pub fn of(source: &'a dyn Source, options: &ReadOptions) -> Option<(Self, ReadOptions)> {
        let note: Value = serde_json::from_str(source.note("geo")?).ok()?;
        let is_named = |it: &[Column], name: &str| it.iter().any(|it| it.is(name.as_bytes()));
        let name = match &options.columns[..] {
            [] => note["primary_column"].as_str()?,
            [only] => &only.0,
            _ => return None,
        };
        let column = &note["columns"][name];
        let kinds = column["geometry_types"].as_array()?;
        if is_named(&options.ignore_columns, name)
            || kinds.iter().any(|it| it != "Point" && it != "Point Z")
        {
            return None;
        }
        // Without a reference system, the specification means longitude and latitude.
        let is_geographic = column.get("crs").is_none_or(|it| it["type"] == "GeographicCRS");
        let axes: &[&str] = match (is_geographic, kinds.iter().any(|it| it == "Point Z")) {
            (true, _) => &["longitude", "latitude"],
            (_, false) => &["x", "y"],
            (_, true) => &["x", "y", "z"],
        };
        let field = source.fields().iter().position(|it| it.name == name)?;
        let columns = axes.iter().map(|axis| Column(format!("{name}.{axis}"))).collect();
        Some((
            Self { source, field, axes, is_geographic },
            ReadOptions { columns, ..options.clone() },
        ))
    }

    /// Anything but a point with these axes is a missing value.
    fn coordinates(&self, stored: &[u8]) -> Option<[f64; 3]> {
        let geometry = wkb::reader::read_wkb(stored).ok()?;
        let GeometryType::Point(point) = geometry.as_type() else { return None };
        let place = point.coord()?;
        let has_height = matches!(place.dim(), Dimensions::Xyz | Dimensions::Xyzm);
        (self.is_geographic || has_height == (self.axes.len() == 3))
            .then(|| [place.x(), place.y(), place.nth(2).unwrap_or_default()])
    }

    fn split(&self, array: &ArrayRef) -> Result<ArrayRef, Message> {
        let of = |stored: Option<&[u8]>| self.coordinates(stored?);
        let points: Vec<_> = match array.data_type() {
            DataType::Binary => array.as_binary::<i32>().iter().map(of).collect(),
            DataType::LargeBinary => array.as_binary::<i64>().iter().map(of).collect(),
            DataType::BinaryView => array.as_binary_view().iter().map(of).collect(),
            DataType::Struct(members) if members.len() >= self.axes.len() => {
                return Ok(self.named(array.as_struct().flatten().1));
            }
            other => return Err(format!("the geometry is stored as {other}, not as points").into()),
        };
        let column = |axis: usize| -> ArrayRef {
            Arc::new(Float64Array::from_iter(points.iter().map(|it| it.map(|it| it[axis]))))
        };
        Ok(self.named((0..self.axes.len()).map(column).collect()))
    }

    fn named(&self, mut columns: Vec<ArrayRef>) -> ArrayRef {
        columns.truncate(self.axes.len());
        let field = |(axis, column): (&&str, &ArrayRef)| {
            arrow_schema::Field::new(*axis, column.data_type().clone(), true)
        };
        let fields = Fields::from_iter(self.axes.iter().zip(&columns).map(field));
        Arc::new(StructArray::new(fields, columns, None))
    }
}

impl Source for Geometry<'_> {
    fn fields(&self) -> &[Field] {
        self.source.fields()
    }

    fn group_starts(&self) -> &[usize] {
        self.source.group_starts()
    }

    fn batches(
        &self,
        fields: &[usize],
        rows: Range<usize>,
        batch_rows: usize,
    ) -> Result<Batches<'_>, Message> {
        let place = fields.iter().position(|&it| it == self.field);
        Ok(Box::new(self.source.batches(fields, rows, batch_rows)?.map(move |batch| {
            let mut batch = batch?;
            if let Some(place) = place {
                batch[place] = self.split(&batch[place])?;
            }
            Ok(batch)
        })))
    }

    fn place_of(&self, row: usize) -> Option<String> {
        self.source.place_of(row)
    }
}
