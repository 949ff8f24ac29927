//! Point files. A format's reader gives the file's rows and columns; [`read`] makes points of them.

mod arff;
mod binary;
mod head;
mod layout;
mod matrix;
mod rows;
mod tsplib;

use super::npy::Npy;
use super::source::Source;
use super::table::Table;
use super::text::Text;
use super::{Format, InputSettings, hdf5};
use crate::model::{InputPoints, Metric};
use crate::progress::{Amount, Progress};
use crate::{Error, Result};
use layout::Layout;
use matrix::Matrix;

pub fn read(
    source: &Source,
    options: &InputSettings,
    metric: Metric,
    progress: &dyn Progress,
) -> Result<InputPoints> {
    let refuse = |cause: String| Error::input(source.path(), cause);
    let format = Format::of_input(source, options)?;
    options.check_apply_to(format, true)?;
    progress.begin("Reading", Amount::Unknown);
    let text = || Text::of(source, options.encoding.as_deref());
    let of_array = |array| Matrix::of_array(array, options);
    let mut matrix = match format {
        Format::Table => {
            let text = text()?;
            let mut table = Table::open(&text, options);
            let layout = Layout::of_table(&mut table, progress);
            layout.and_then(|it| rows::read(&table, it, progress)).map_err(|it| text.error(it))?
        }
        Format::Arff => arff::read(&text()?, options, progress)?,
        Format::Tsplib => tsplib::read(&text()?, options, progress)?,
        Format::Npy => Npy::open(source.bytes())
            .and_then(|npy| npy.array())
            .and_then(of_array)
            .map_err(refuse)?,
        Format::Fvecs => binary::fvecs(source.bytes()).and_then(of_array).map_err(refuse)?,
        Format::Hdf5 => {
            let dataset = options.dataset.as_deref();
            of_array(hdf5::read_source(source, |file| binary::dataset(file, dataset))?)
                .map_err(refuse)?
        }
        Format::Dimacs | Format::Egr | Format::Mtx | Format::Metis | Format::Npz => {
            return Err(refuse(format!(
                "the {format} format is read as a graph, not as points; use `mst` without \
                 --points, and give its .h5 result to `cluster`, or save the points as a table, \
                 .npy or HDF5"
            )));
        }
    };
    if metric == Metric::Haversine && !options.transpose {
        matrix.put_latitude_first();
    }
    matrix.into_points(options.transpose).map_err(refuse)
}
