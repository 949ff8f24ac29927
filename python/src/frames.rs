//! A caller's data frames, and the attributes of NetworkX's edges, as the library's typed columns.

use std::ops::Range;
use std::sync::Arc;

use arrow_array::ffi_stream::{FFI_ArrowArrayStream, RecordBatchStreamReader};
use arrow_array::types::*;
use arrow_array::{
    ArrayRef, BooleanArray, FixedSizeListArray, Float64Array, Int64Array, LargeStringArray,
    PrimitiveArray, RecordBatchReader,
};
use mst_cluster::internal::{Frame, FrameColumn};
use pyo3::buffer::{Element, PyBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyCapsule, PyFloat, PyInt, PyList, PyString};

/// The classes of python/mst_cluster/_columns.py.
#[derive(FromPyObject)]
pub struct Columns<'py> {
    headings: Vec<String>,
    blocks: Vec<Block<'py>>,
    rows: usize,
    index_levels: usize,
}

/// Some columns that lie together.
#[derive(FromPyObject)]
enum Block<'py> {
    Numbers(Numbers<'py>),
    Objects { cells: Py<PyAny> },
    Stream { capsule: Bound<'py, PyCapsule> },
}

/// A matrix with any strides, and NumPy's name for its type.
#[derive(FromPyObject)]
struct Numbers<'py> {
    values: Bound<'py, PyAny>,
    kind: String,
}

impl Columns<'_> {
    pub fn into_frame(self) -> PyResult<Frame> {
        let mut columns = Vec::new();
        for block in self.blocks {
            match block {
                Block::Numbers(numbers) => columns.extend(numbers.columns()?),
                Block::Objects { cells } => columns.push(Box::new(move |rows: Range<usize>| {
                    let read = |py: Python| {
                        of_objects(&cells.bind(py).call1((rows.start, rows.end))?, rows.len())
                    };
                    Python::try_attach(|py| read(py).map_err(|it| it.to_string()))
                        .ok_or("Python has ended")?
                })),
                Block::Stream { capsule } => columns.extend(of_stream(&capsule, self.rows)?),
            }
        }
        Ok(Frame::new(
            self.rows,
            self.headings.into_iter().zip(columns).collect(),
            self.index_levels,
        ))
    }
}

fn of_stream(capsule: &Bound<PyCapsule>, rows: usize) -> PyResult<Vec<FrameColumn>> {
    let refuse = |cause: String| {
        PyValueError::new_err(format!("the frame's columns cannot be read: {cause}"))
    };
    let stream =
        capsule.pointer_checked(Some(c"arrow_array_stream"))?.cast::<FFI_ArrowArrayStream>();
    // SAFETY: a capsule of this name holds a stream, which this moves out of it as the protocol says.
    let batches = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr()) }
        .map_err(|it| refuse(it.to_string()))?;
    let width = batches.schema().fields().len();
    let batches = batches.collect::<Result<Vec<_>, _>>().map_err(|it| refuse(it.to_string()))?;
    if batches.iter().map(|batch| batch.num_rows()).sum::<usize>() != rows {
        return Err(refuse("they differ in length".into()));
    }
    let chunks = |column| batches.iter().map(|batch| batch.column(column).clone()).collect();
    Ok((0..width).map(|column| Frame::column_of(chunks(column))).collect())
}

impl Numbers<'_> {
    fn columns(&self) -> PyResult<Vec<FrameColumn>> {
        fn plain<T: ArrowPrimitiveType>(values: Vec<T::Native>) -> ArrayRef {
            Arc::new(PrimitiveArray::<T>::new(values.into(), None))
        }
        // NumPy's "not a time" is the least integer.
        fn times<T: ArrowPrimitiveType<Native = i64>>(values: Vec<i64>) -> ArrayRef {
            Arc::new(PrimitiveArray::<T>::from_iter(
                values.into_iter().map(|it| (it != i64::MIN).then_some(it)),
            ))
        }
        match &*self.kind {
            "bool" => self.strided(|all: Vec<u8>| {
                Arc::new(BooleanArray::new(all.iter().map(|&it| it != 0).collect(), None))
            }),
            "int8" => self.strided(plain::<Int8Type>),
            "int16" => self.strided(plain::<Int16Type>),
            "int32" => self.strided(plain::<Int32Type>),
            "int64" => self.strided(plain::<Int64Type>),
            "uint8" => self.strided(plain::<UInt8Type>),
            "uint16" => self.strided(plain::<UInt16Type>),
            "uint32" => self.strided(plain::<UInt32Type>),
            "uint64" => self.strided(plain::<UInt64Type>),
            "float32" => self.strided(plain::<Float32Type>),
            "float64" => self.strided(plain::<Float64Type>),
            "datetime64[us]" => self.strided(times::<TimestampMicrosecondType>),
            "datetime64[ns]" => self.strided(times::<TimestampNanosecondType>),
            "timedelta64[us]" => self.strided(times::<DurationMicrosecondType>),
            "timedelta64[ns]" => self.strided(times::<DurationNanosecondType>),
            other => Err(PyValueError::new_err(format!("a column's type is {other}"))),
        }
    }

    fn strided<T: Element + Send + Sync + 'static>(
        &self,
        wrap: fn(Vec<T>) -> ArrayRef,
    ) -> PyResult<Vec<FrameColumn>> {
        let buffer = Arc::new(PyBuffer::<T>::get(&self.values)?);
        let (&[count, width], &[row_stride, column_stride]) = (buffer.shape(), buffer.strides())
        else {
            return Err(PyValueError::new_err("a block of columns is a matrix"));
        };
        let column = |column: usize| -> FrameColumn {
            let buffer = buffer.clone();
            Box::new(move |rows| {
                let first = buffer
                    .buf_ptr()
                    .cast::<T>()
                    .wrapping_byte_offset(column as isize * column_stride);
                // SAFETY: the row and the column are within the buffer's shape. The caller is told not to write meanwhile.
                let value = |row: usize| unsafe {
                    first.byte_offset(row as isize * row_stride).read_unaligned()
                };
                Ok(wrap((rows.start..rows.end.min(count)).map(value).collect()))
            })
        };
        Ok((0..width).map(column).collect())
    }
}

/// A Python object as a table would have it.
enum Cell<'py> {
    Missing,
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(Bound<'py, PyString>),
}

impl<'py> Cell<'py> {
    fn of(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        Ok(if let Ok(text) = object.cast::<PyString>() {
            Self::Text(text.clone())
        } else if let Ok(value) = object.cast::<PyFloat>() {
            if value.value().is_nan() { Self::Missing } else { Self::Float(value.value()) }
        } else if let Ok(value) = object.cast::<PyBool>() {
            Self::Boolean(value.is_true())
        } else if let Some(value) = object.cast::<PyInt>().ok().and_then(|it| it.extract().ok()) {
            Self::Integer(value)
        } else if object.is_none() {
            Self::Missing
        } else {
            let plain = object
                .py()
                .import("mst_cluster._columns")?
                .call_method1("plain_cell", (object,))?;
            Self::of(&plain)?
        })
    }
}

/// `cells` is a list of objects, or else the values of a list of numbers for each row.
fn of_objects(cells: &Bound<PyAny>, rows: usize) -> PyResult<ArrayRef> {
    let Ok(objects) = cells.cast::<PyList>() else {
        let values = cells.extract::<Numbers>()?.columns()?[0](0..usize::MAX)
            .map_err(PyValueError::new_err)?;
        let (item, width) = (
            arrow_schema::Field::new_list_field(values.data_type().clone(), true),
            values.len() / rows,
        );
        return Ok(Arc::new(FixedSizeListArray::new(item.into(), width as i32, values, None)));
    };
    let cells = objects.iter().map(|it| Cell::of(&it)).collect::<PyResult<Vec<_>>>()?;
    let integer = |cell: &Cell| match *cell {
        Cell::Missing => Some(None),
        Cell::Integer(value) => Some(Some(value)),
        _ => None,
    };
    let float = |cell: &Cell| match *cell {
        Cell::Float(value) => Some(Some(value)),
        _ => integer(cell)
            .filter(|it| it.is_none_or(|it| it.unsigned_abs() <= 1 << 53))
            .map(|it| it.map(|it| it as f64)),
    };
    if let Some(integers) = cells.iter().map(integer).collect::<Option<Vec<_>>>() {
        return Ok(Arc::new(Int64Array::from(integers)));
    } else if let Some(floats) = cells.iter().map(float).collect::<Option<Vec<_>>>() {
        return Ok(Arc::new(Float64Array::from(floats)));
    }
    let texts = cells.iter().map(|cell| {
        Ok(match cell {
            Cell::Missing => "".into(),
            Cell::Boolean(value) => if *value { "True" } else { "False" }.into(),
            Cell::Integer(value) => value.to_string().into(),
            Cell::Float(value) if value.abs() < 1e15 => value.to_string().into(),
            Cell::Float(value) => format!("{value:?}").into(),
            Cell::Text(text) => std::borrow::Cow::Borrowed(text.to_str()?),
        })
    });
    Ok(Arc::new(LargeStringArray::from_iter_values(texts.collect::<PyResult<Vec<_>>>()?)))
}
