//! Which rows of a table are edges, and which columns hold their ends and weights.

use crate::io::options::Column;
use crate::io::table::cells::{is_missing, is_number, is_text};
use crate::io::table::{Row, Table};
use crate::io::text::{Fault, quoted};
use crate::progress::Progress;

/// Names of the two ends, the most telling first.
const END_NAMES: [[&str; 2]; 10] = [
    ["source", "target"],
    ["from", "to"],
    ["src", "dst"],
    ["source", "destination"],
    ["origin", "destination"],
    ["fromnodeid", "tonodeid"],
    ["node1", "node2"],
    ["node_1", "node_2"],
    ["id1", "id2"],
    ["id_1", "id_2"],
];
/// Taken, with a notice, where no column is named weight.
const OTHER_WEIGHT_NAMES: [&str; 5] = ["weights", "w", "cost", "distance", "length"];

pub struct Layout {
    pub width: usize,
    pub ends: [usize; 2],
    pub weight: Option<usize>,
}

impl Layout {
    /// Also takes the title and the header off the table.
    pub fn of(table: &mut Table, progress: &dyn Progress) -> Result<Self, Fault> {
        take_head(table, progress)?;
        let table = &*table;
        let offset = table.header.as_ref().or(table.sample.first()).map_or(0, |row| row.offset);
        let notice = |message: &str| table.text.notice(offset, message, progress);
        Self::choose(table, &notice).map_err(|cause| Fault { offset, cause })
    }

    fn choose(table: &Table, notice: &dyn Fn(&str)) -> Result<Self, String> {
        let options = table.options;
        let mut names = table.header.as_ref().map(Row::names).unwrap_or_default();
        let width = match table.header {
            Some(_) => {
                // R leaves out the name of its column of row names.
                let has_row_name = |row: &Row| row.used_width() == names.len() + 1;
                let is_numbered = |(row, number): (&Row, u32)| {
                    has_row_name(row) && row.cell(0) == number.to_string().as_bytes()
                };
                if table.sample.len() > 1 && table.sample.iter().zip(1..).all(is_numbered) {
                    names.insert(0, String::new());
                }
                names.len()
            }
            // Rows may lack a weight, so any that has one counts.
            None => {
                let widest =
                    table.sample.iter().map(|row| row.cells.len()).filter(|&it| it <= 3).max();
                table.usual_width().max(widest.unwrap_or(2))
            }
        };
        let find = |column: &Option<Column>| column.as_ref().map(|it| it.find(&names, width));
        let mut free = Column::all_but(&options.ignore_columns, &names, width)?;
        free.retain(|&column| names.get(column).is_none_or(|name| !name.is_empty()));
        let named = |name: &str| -> Result<Option<usize>, String> {
            match free.iter().filter(|&&it| is_named(&names, it, name)).collect::<Vec<_>>()[..] {
                [] => Ok(None),
                [&column] => Ok(Some(column)),
                [first, second, ..] => Err(format!(
                    "columns {first} and {second} are both named {name}; leave one out with \
                     --ignore-columns"
                )),
            }
        };

        let is_unweighted = options.weight_column.as_ref().is_some_and(|it| it.0 == "none");
        let mut weight = match find(&options.weight_column) {
            _ if is_unweighted => None,
            Some(given) => Some(given?),
            None => named("weight")?,
        };
        let mut ends =
            [find(&options.source_column).transpose()?, find(&options.target_column).transpose()?];
        let end_names = end_names(&names).unwrap_or(END_NAMES[0]);
        for (end, name) in ends.iter_mut().zip(end_names) {
            if end.is_none() {
                *end = named(name)?;
            }
        }
        let other_weight = OTHER_WEIGHT_NAMES.iter().find_map(|name| named(name).ok().flatten());
        free.retain(|&column| !ends.contains(&Some(column)) && weight != Some(column));

        let (are_named, mut rest) = (ends.iter().all(Option::is_some), free.iter().copied());
        let [Some(source), Some(target)] = ends.map(|end| end.or_else(|| rest.next())) else {
            return Err("an edge takes two columns, and the table has fewer; give --delimiter or \
                        --format, or --points if it holds points"
                .into());
        };
        if source == target || weight == Some(source) || weight == Some(target) {
            return Err("the source, the target and the weight must be different columns".into());
        }
        let mut rest: Vec<usize> = rest.collect();
        let wants_weight = weight.is_none() && !is_unweighted;
        if table.header.is_none() {
            weight = weight.or(rest.first().copied().filter(|_| wants_weight));
            return Ok(Self { width, ends: [source, target], weight });
        }

        let shown = |column: usize| quoted(names[column].as_bytes());
        if !are_named {
            if rest.len() > usize::from(wants_weight) {
                return Err("no columns are named source and target; give --source-column and \
                            --target-column, or --points if the table holds points"
                    .into());
            }
            notice(&format!(
                "taken as a header, with edges from {} to {}; --header no, --source-column and \
                 --target-column say otherwise",
                shown(source),
                shown(target)
            ));
        }
        rest.retain(|&column| table.sample.iter().any(|row| is_number(row.cell(column))));
        if wants_weight && let Some(&numeric) = rest.first() {
            let likely = other_weight.filter(|it| rest.contains(it));
            let Some(column) = likely.or((!are_named).then_some(numeric)) else {
                return Err(format!(
                    "no column is named weight, but {} holds numbers; give --weight-column with \
                     a column, or --weight-column none for weights of 1",
                    shown(numeric)
                ));
            };
            notice(&format!("{} is the weight; --weight-column says otherwise", shown(column)));
            weight = Some(column);
        }
        Ok(Self { width, ends: [source, target], weight })
    }

    /// Whether the row has the table's cells. It may lack a weight that would come last.
    pub fn fits(&self, row: &Row) -> bool {
        let optional = usize::from(self.weight == Some(self.width - 1));
        row.used_width() <= self.width && row.cells.len() + optional >= self.width
    }
}

fn is_named(names: &[String], column: usize, name: &str) -> bool {
    names.get(column).is_some_and(|it| it.eq_ignore_ascii_case(name))
}

fn end_names(names: &[String]) -> Option<[&'static str; 2]> {
    let has = |name: &&str| names.iter().any(|it| it.eq_ignore_ascii_case(name));
    END_NAMES.into_iter().find(|pair| pair.iter().all(has))
}

fn take_head(table: &mut Table, progress: &dyn Progress) -> Result<(), Fault> {
    let options = table.options;
    if let Some(has_header) = options.header {
        return table.take_head(0, has_header, progress);
    }
    let asked = [&options.source_column, &options.target_column, &options.weight_column];
    let names_columns = |row: &Row| {
        let is_asked = |cell: &[u8]| {
            is_text(cell) && asked.into_iter().flatten().any(|it| it.0.as_bytes() == cell)
        };
        let heads_weights = |(column, name): (usize, &String)| {
            name.eq_ignore_ascii_case("weight")
                && table.typical_rows().iter().all(|row| is_number(row.cell(column)))
        };
        let names = row.names();
        end_names(&names).is_some()
            || names.iter().enumerate().any(heads_weights)
            || row.filled().any(is_asked)
            || (row.cell(0).is_empty() && row.used_width() > 2 && row.counts_from_zero(1))
    };
    let width = table.usual_width();
    if let Some(header) = table.sample.iter().position(names_columns) {
        let (above, columns) = (&table.sample[..header], table.sample[header].filled().count());
        let is_title =
            |row: &Row| row.filled().count() != columns && row.filled().next().is_some_and(is_text);
        // Further down, these words may be the names of vertices.
        if above.iter().all(is_title) {
            return table.take_head(header, true, progress);
        }
    }
    let is_header = |row: &Row| row.cells.len() == width && end_names(&row.names()).is_some();
    if let Some(header) = table.commented_header().filter(is_header) {
        table.adopt_header(header);
        return Ok(());
    }

    let is_numeric = |column| table.typical_rows().iter().all(|row| is_number(row.cell(column)));
    let has_ids = is_numeric(0) && is_numeric(1);
    let numeric: Vec<usize> = (2..width).filter(|&column| is_numeric(column)).collect();
    let is_data = |row: &Row| match has_ids {
        true => {
            !is_text(row.cell(0)) && (is_number(row.cell(0)) || !is_text(row.cell(1)))
                || is_number(row.cell(1)) && row.cells.len() == width
        }
        false => {
            row.filled().count() > 1
                && (numeric.is_empty() || !numeric.iter().all(|&it| is_text(row.cell(it))))
        }
    };
    let (title_rows, has_header) = table.find_head(&is_data);
    if has_header {
        let (header, below) = (&table.sample[title_rows], &table.sample[title_rows + 1..]);
        let is_vertex =
            |cell: &[u8]| below.iter().any(|row| row.cell(0) == cell || row.cell(1) == cell);
        if header.filled().any(|cell| !is_missing(cell) && is_number(cell) || is_vertex(cell)) {
            let cause = "this row is neither clearly a header nor an edge like those below it; \
                         mend it, or give --header yes or --header no";
            return Err(Fault::new(header.offset, cause));
        }
    }
    table.take_head(title_rows, has_header, progress)
}
