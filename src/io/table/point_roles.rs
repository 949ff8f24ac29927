//! Which columns of a table are the names and the coordinates of points. A role is plain from the
//! headings and the cells, or else the error lists the columns and the settings that would settle it.

use super::cells::{self, Kind};
use super::columns::Columns;
use super::headings::Heading;
use super::lists;
use crate::io::alleles;
use crate::io::options::Column;
use crate::io::wanted::Wanted;
use crate::message::{Advise, Message};
use crate::model::Metric;

/// Shorter runs of 0 and 1 may be counts or alleles.
const FEWEST_BITS: usize = 5;

/// How a cell gives its coordinates.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Single,
    /// `True` is 1.
    Boolean,
    /// A date or a time, in seconds.
    Time,
    /// So many in brackets.
    List(usize),
    /// So many bits or bases, one a character.
    Characters(usize),
    /// So many bytes of packed bits, in a binary column.
    Bytes(usize),
}

impl Form {
    pub fn width(self) -> usize {
        if let Self::List(width) | Self::Characters(width) | Self::Bytes(width) = self {
            width
        } else {
            1
        }
    }
}

pub struct PointRoles {
    pub width: usize,
    pub name: Option<usize>,
    pub coordinates: Vec<(usize, Form)>,
    pub metric: Option<Metric>,
    pub read_as: String,
}

impl PointRoles {
    pub fn dimensions(&self) -> usize {
        self.coordinates.iter().map(|(_, form)| form.width()).sum()
    }

    /// Adds the advice to leave out a column with a bad cell, if the table can do without it.
    pub fn without(&self, columns: &Columns, column: usize, cause: Message) -> Message {
        let is_spare = match self.metric {
            Some(Metric::Precomputed) => columns.kinds.get(column) == Some(&Kind::Text),
            Some(Metric::Haversine) => false,
            _ => self.coordinates.len() > 1,
        };
        if is_spare { columns.options.without(columns.key(column), cause) } else { cause }
    }

    /// Then the coordinates may be text, or missing.
    pub fn are_categories(&self) -> bool {
        self.metric == Some(Metric::Hamming)
    }
}

impl Columns<'_> {
    /// `class` is a column known to be no coordinate.
    pub fn point_roles(&self, wanted: Wanted, class: Option<usize>) -> Result<PointRoles, Message> {
        let (options, metric) = (self.options, wanted.metric());
        let mut chosen = Column::find_all(&options.columns, &self.names, self.width())?;
        let (allowed, mut free, is_chosen) = (self.allowed()?, self.free()?, !chosen.is_empty());
        chosen.retain(|column| allowed.binary_search(column).is_ok());
        let name = self.name_role(metric, &chosen, free.first() == Some(&0))?;
        free.retain(|&it| !self.may_name_rows(it, metric) && name != Some(it) && class != Some(it));

        let mut coordinates = if is_chosen { chosen } else { free };
        let has_headings = !options.transpose && !self.names.is_empty();
        let on_map =
            matches!(wanted, Wanted::Places).then(|| self.map_axes(&coordinates)).flatten();
        if metric == Some(Metric::Haversine) && has_headings {
            coordinates = self.places(coordinates, is_chosen)?;
        } else if let Some(axes) = on_map.filter(|_| !is_chosen) {
            coordinates = axes;
        } else {
            if metric.is_none() && has_headings && (is_chosen || !self.holds_edges()) {
                self.check_are_no_degrees(&coordinates)?;
            }
            if !is_chosen {
                self.check_coordinates(&coordinates, name, wanted)?;
            }
        }
        if coordinates.is_empty() && self.width() > 0 {
            return Err(self.with_listing("no column of numbers is left").give("columns", ()));
        }
        Ok(self.point_roles_of(name, &coordinates, metric))
    }

    /// For a matrix of distances with headings. Its names are in its first column, or else its index.
    pub fn distance_roles(&self, rows: usize) -> Result<PointRoles, Message> {
        let mut free = self.free()?;
        let has_names = self.kinds.first() == Some(&Kind::Text) || free.len() == rows + 1;
        let name = self.find(&self.options.name_column)?.or(has_names.then_some(0));
        free.retain(|&column| Some(column) != name);
        let chosen = Column::find_all(&self.options.columns, &self.names, self.width())?;
        let distances = if chosen.is_empty() { free } else { chosen };
        Ok(self.point_roles_of(
            name.or(self.index.first().copied()),
            &distances,
            Some(Metric::Precomputed),
        ))
    }

    fn point_roles_of(
        &self,
        name: Option<usize>,
        coordinates: &[usize],
        metric: Option<Metric>,
    ) -> PointRoles {
        let form = |&column: &usize| (column, self.form(column, metric, coordinates.len() == 1));
        let values = if metric == Some(Metric::Precomputed) { "distances" } else { "coordinates" };
        PointRoles {
            width: self.width(),
            name,
            coordinates: coordinates.iter().map(form).collect(),
            metric,
            read_as: self.describe(&[("name", name.as_slice()), (values, coordinates)]),
        }
    }

    fn name_role(
        &self,
        metric: Option<Metric>,
        chosen: &[usize],
        is_first_free: bool,
    ) -> Result<Option<usize>, Message> {
        // Values such as `10%` are names once they are ruled out as coordinates.
        let is_dressed = !is_first_free && self.kinds.first() == Some(&Kind::Quantity);
        let plain = (0..self.width()).filter(|&it| {
            !self.index.contains(&it) && (self.may_name_rows(it, metric) || it == 0 && is_dressed)
        });
        let candidates = plain.chain(self.index.first().copied()).filter(|it| !chosen.contains(it));
        let is_unique =
            |column| !self.has_repeats(column) || self.index.len() > 1 && column == self.index[0];
        Ok(self
            .find(&self.options.name_column)?
            .or_else(|| candidates.min_by_key(|&it| !is_unique(it))))
    }

    fn may_name_rows(&self, column: usize, metric: Option<Metric>) -> bool {
        let are_categories = metric == Some(Metric::Hamming);
        match (column, self.kinds[column]) {
            (0, _) if self.heading_is(0, Heading::is_blank) => true,
            (_, Kind::Decimal | Kind::List | Kind::Boolean) => false,
            (_, Kind::Text) if self.cells(column).all(|it| lists::items(it).is_some()) => false,
            (0, Kind::Text) if are_categories && self.has_repeats(0) => {
                self.heading_is(0, Heading::names_first_column)
            }
            (0, Kind::Text) => true,
            (_, Kind::Text) if are_categories && self.has_repeats(column) => false,
            (_, Kind::Integer) if self.has_repeats(column) => false,
            (0, _) => self.heading_is(0, Heading::names_first_column),
            _ => self.heading_is(column, Heading::is_id),
        }
    }

    /// `is_alone` says that it is the only column of coordinates.
    fn form(&self, column: usize, metric: Option<Metric>, is_alone: bool) -> Form {
        if let Some(&(_, bytes)) = self.packed.iter().find(|it| it.0 == column) {
            return Form::Bytes(bytes);
        }
        let (kind, are_categories) = (self.kinds[column], metric == Some(Metric::Hamming));
        let Some(first) = self.cells(column).next() else { return Form::Single };
        let longest = || self.cells(column).map(<[u8]>::len).max().unwrap_or(0);
        let is_made_of =
            |letters: &[u8]| self.cells(column).flatten().all(|it| letters.contains(it));
        let is_sequence = match metric {
            Some(Metric::Jaccard) => {
                longest() >= if is_alone { 2 } else { FEWEST_BITS } && is_made_of(b"01")
            }
            Some(Metric::Hamming) if is_alone && longest() >= FEWEST_BITS => {
                is_made_of(b"01") || is_made_of(b"ACGTUNacgtun-?")
            }
            _ => false,
        };
        match lists::items(first).filter(|_| kind == Kind::List || are_categories) {
            Some(items) => Form::List(items.count().max(1)),
            None if is_sequence => Form::Characters(longest()),
            None if kind == Kind::Boolean => Form::Boolean,
            None if !are_categories && !kind.is_number() && cells::seconds(first).is_some() => {
                Form::Time
            }
            None => Form::Single,
        }
    }

    /// Refuses columns that the user did not choose, and that may be no coordinates.
    fn check_coordinates(
        &self,
        coordinates: &[usize],
        name: Option<usize>,
        wanted: Wanted,
    ) -> Result<(), Message> {
        let metric = wanted.metric();
        let are_categories = metric == Some(Metric::Hamming);
        if let Some(ends) = self.likely_ends().filter(|_| !are_categories || self.holds_edges()) {
            let (advice, all) = (self.not_points(ends, wanted), self.free()?);
            return Err(match are_categories || all.iter().all(|&it| self.kinds[it].is_number()) {
                true => {
                    advice.give("columns", self.keys(&all)).when("if the rows are points after all")
                }
                false => advice.give("columns", ()).when("if the rows are points after all"),
            });
        }
        if metric.is_none() && self.is_labelled_matrix() {
            return Err(crate::model::may_be_distances());
        }
        let doubt = self.doubts(coordinates, name, metric);
        let (doubted, plain): (Vec<usize>, Vec<usize>) =
            coordinates.iter().partition(|&&it| doubt(it).is_some());
        if doubted.is_empty() {
            return Ok(());
        }
        let reasons = doubted
            .iter()
            .take(8)
            .filter_map(|&it| Some(format!("{} {}", self.shown(it), doubt(it)?)));
        let mut advice = Message::from(self.with_listing(Vec::from_iter(reasons).join(", and ")));
        // As the names, a column is kept.
        let may_be_names =
            matches!(self.kinds[doubted[0]], Kind::Text | Kind::Integer | Kind::Quantity)
                && !self.has_repeats(doubted[0])
                && (doubted[0] == 0 || self.kinds[doubted[0]] == Kind::Text)
                && self.cells(doubted[0]).all(|it| lists::items(it).is_none());
        if may_be_names && name.is_none_or(|it| self.index.contains(&it)) {
            advice = advice.give("name_column", self.key(doubted[0])).when("if it names the rows");
        }
        if !plain.is_empty() {
            advice = advice.give("columns", self.keys(&plain)).when("for the other numbers alone");
        }
        let can_serve = |&column: &usize| are_categories || self.kinds[column].is_numeric();
        if doubted.iter().any(can_serve) {
            let numbers = coordinates.iter().copied().filter(can_serve);
            advice = advice
                .give("columns", self.keys(&Vec::from_iter(numbers)))
                .when("if they are all coordinates");
        }
        Err(advice)
    }

    /// For each of the coordinates, why it may be none.
    fn doubts(
        &self,
        coordinates: &[usize],
        name: Option<usize>,
        metric: Option<Metric>,
    ) -> impl Fn(usize) -> Option<&'static str> {
        let (are_categories, count) = (metric == Some(Metric::Hamming), coordinates.len());
        let any = |is_such: &dyn Fn(usize) -> bool| coordinates.iter().any(|&it| is_such(it));
        // Beside columns of numbers, those of text may only describe the rows.
        let takes_text = are_categories && !any(&|it| self.kinds[it].is_number());
        let has_measurements =
            metric != Some(Metric::Jaccard) && any(&|it| self.kinds[it].is_number());
        let is_vector = move |column| self.form(column, metric, count == 1).width() > 1;
        let has_vectors = any(&is_vector);
        let may_name_rows = are_categories
            && self.rows.len() > 2
            && count > 1
            && !self.has_repeats(0)
            && 2 * coordinates.iter().filter(|&&it| self.has_repeats(it)).count() >= count;
        let are_genes = name.is_some_and(|it| self.heading_is(it, Heading::names_genes));
        let may_be_counts = are_genes
            || name.is_some()
                && count > 2
                && !any(&|it| self.heading_is(it, Heading::is_measurement))
                && 2 * coordinates
                    .iter()
                    .filter(|&&it| self.heading_is(it, Heading::describes_a_gene))
                    .count()
                    < count;
        move |column: usize| match self.kinds[column] {
            _ if column == 0 && may_name_rows && !self.options.transpose => {
                Some("may name the rows")
            }
            _ if is_vector(column) => None,
            _ if are_categories && self.heading_is(column, Heading::is_sequence_type) => {
                Some("may be a sequence type")
            }
            Kind::Text | Kind::Quantity
                if are_categories
                    && alleles::is_locus(self.cells(column), &self.options.missing) =>
            {
                None
            }
            Kind::Text if !takes_text => Some("holds text"),
            Kind::Quantity if !takes_text => Some("holds more than plain numbers"),
            _ if has_vectors => Some("stands beside a column of whole points"),
            Kind::Boolean if has_measurements && !are_categories => Some("may be an answer"),
            _ if self.heading_is(column, Heading::is_blank) => Some("has no heading"),
            _ if self.heading_is(column, Heading::is_id)
                || self.heading_is(column, Heading::is_code) =>
            {
                Some("may be a code or an answer")
            }
            _ if may_be_counts && self.heading_is(column, Heading::describes_a_gene) => {
                Some("may describe a gene, and be no sample")
            }
            _ => {
                let labels_rows = column == 0 && self.options.transpose && !self.names.is_empty();
                ((count > 1 || labels_rows) && self.counts_rows(column, labels_rows))
                    .then_some("may count the rows")
            }
        }
    }
}
