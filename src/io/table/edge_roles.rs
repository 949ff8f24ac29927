//! Which columns of a table are the ends and the weight of an edge. A role is plain from the headings
//! and the cells, or else the error lists the columns and the settings that would settle it.

use std::collections::HashSet;

use super::cells::{self, Decimals, Kind};
use super::columns::Columns;
use super::headings::Heading;
use super::rows::Row;
use super::spreadsheet_errors;
use crate::io::text::Number;
use crate::io::wanted::Wanted;
use crate::message::{Advise, Message, quoted};

/// The usual relations of Cytoscape's SIF, which stand between the two ends.
const RELATIONS: [&str; 9] = ["pp", "pd", "pr", "rc", "cr", "gl", "pm", "mp", "interacts with"];

const UNWEIGHTED: &str = "; every weight is 1";

pub struct EdgeRoles {
    pub width: usize,
    pub ends: [usize; 2],
    pub weight: Option<usize>,
    pub read_as: String,
    has_numbered_ends: [bool; 2],
    /// The user has said that marks of missing values are names.
    takes_marks: bool,
}

impl Columns<'_> {
    /// Whether the table is plainly one of edges.
    pub fn holds_edges(&self) -> bool {
        self.telling_ends().is_some() || self.is_sif()
    }

    /// OSMnx keeps the ends in the index.
    fn telling_ends(&self) -> Option<[usize; 2]> {
        let telling = |among: Vec<usize>| self.named_ends(&among).filter(|ends| ends.is_telling);
        Some(telling(self.free().ok()?).or_else(|| telling(self.allowed().ok()?))?.columns)
    }

    /// Whether some vertex of the one column is in the other too.
    fn share_vertices(&self, [one, other]: [usize; 2]) -> bool {
        let vertices: HashSet<_> = self.cells(one).collect();
        self.cells(other).any(|cell| vertices.contains(cell))
    }

    /// The ends, if a table that was taken for something else looks like one of edges.
    pub fn likely_ends(&self) -> Option<[usize; 2]> {
        self.telling_ends().or_else(|| match self.free().ok()?[..] {
            [source, target, ref rest @ ..] if rest.len() < 2 => {
                let are_names = [source, target].map(|it| self.kinds[it]) == [Kind::Text; 2];
                (are_names && self.share_vertices([source, target])).then_some([source, target])
            }
            _ => None,
        })
    }

    /// The error for a table of edges between these `ends`, where points were wanted.
    pub fn not_points(&self, ends: [usize; 2], wanted: Wanted) -> Message {
        let cause = self.with_listing("this looks like a table of edges");
        let advice =
            cause.give("source_column", self.key(ends[0])).and("target_column", self.key(ends[1]));
        match wanted {
            _ if matches!(wanted, Wanted::Either) || wanted.takes_pairs() => advice,
            _ => advice.and("metric", "precomputed"),
        }
        .when("if each row links two vertices")
    }

    fn is_sif(&self) -> bool {
        let is_relation = |row: &Row| RELATIONS.iter().any(|it| it.as_bytes() == row.cell(1));
        self.names.is_empty() && self.width() == 3 && self.rows.iter().all(is_relation)
    }

    /// `is_sif` says that the file's name makes the middle column a relation.
    pub fn edge_roles(&self, needs_weight: bool, is_sif: bool) -> Result<EdgeRoles, Message> {
        let options = self.options;
        if self.width() == 0 {
            return Ok(self.edge_roles_of([0, 1], None, "no rows".into()));
        }
        let is_unweighted = options.weight_column.as_ref().is_some_and(|it| it.0 == "none");
        let mut weight = if is_unweighted { None } else { self.find(&options.weight_column)? };
        let mut ends = [self.find(&options.source_column)?, self.find(&options.target_column)?];
        let mut free = self.free()?;
        free.retain(|&it| {
            weight != Some(it) && !(it == 0 && self.heading_is(0, Heading::is_blank))
        });
        if self.names.is_empty() && self.width() == 3 && (is_sif || self.is_sif()) {
            free.retain(|&column| column != 1);
        }
        let is_positional = free.iter().zip(0..).all(|(&column, place)| {
            self.headings.get(column).is_none_or(|heading| heading.only_numbers(place))
        });
        let named =
            self.telling_ends().filter(|ends| ends.iter().any(|it| self.index.contains(it)));
        if let Some(named) =
            named.or(self.named_ends(&free).filter(|_| !is_positional).map(|it| it.columns))
        {
            ends = [ends[0].or(Some(named[0])), ends[1].or(Some(named[1]))];
        }
        free.retain(|&column| !ends.contains(&Some(column)));
        let [source, target] = match ends {
            [Some(source), Some(target)] => [source, target],
            _ => self.unnamed_ends(
                ends,
                &mut free,
                is_positional,
                weight.is_some() || is_unweighted,
            )?,
        };
        if source == target || weight == Some(source) || weight == Some(target) {
            return Err("the source, the target and the weight must be different columns".into());
        }
        if !needs_weight {
            weight = None;
        } else if weight.is_none() && !is_unweighted {
            weight = self.weight_among(&free, is_positional && ends == [None; 2])?;
            if let Some(column) = weight.filter(|it| free.contains(&(it + 1)))
                && self.heading_is(column + 1, Heading::is_blank)
                && self.kinds[column + 1] == Kind::Integer
            {
                let cause = "the numbers after the weight have no heading, and may be its decimals";
                return Err(self
                    .with_listing(cause)
                    .give("weight_column", self.key(column))
                    .when("if they are not"));
            }
        }
        let roles =
            [("source", &[source][..]), ("target", &[target]), ("weight", weight.as_slice())];
        let unweighted = if needs_weight && weight.is_none() { UNWEIGHTED } else { "" };
        Ok(self.edge_roles_of([source, target], weight, self.describe(&roles) + unweighted))
    }

    fn edge_roles_of(&self, ends: [usize; 2], weight: Option<usize>, read_as: String) -> EdgeRoles {
        EdgeRoles {
            width: self.width().max(2),
            ends,
            weight,
            read_as,
            has_numbered_ends: ends.map(|end| self.cells(end).all(cells::is_number)),
            takes_marks: self.options.misses_none(),
        }
    }

    /// For a graph that knows its own ends: the weight among its edges' attributes, and that in words.
    pub fn weight_role(&self) -> Result<(Option<usize>, String), Message> {
        let weight = match &self.options.weight_column {
            Some(column) if column.0 == "none" => None,
            None => self.weight_among(&self.free()?, false)?,
            chosen => self.find(chosen)?,
        };
        let roles = self.describe(&[("weight", weight.as_slice())]);
        let read_as = roles + if weight.is_none() { UNWEIGHTED } else { "" };
        Ok((weight, read_as.trim_start_matches("; ").into()))
    }

    /// Takes the first free columns, if nothing suggests that the table is something else.
    fn unnamed_ends(
        &self,
        given: [Option<usize>; 2],
        free: &mut Vec<usize>,
        is_positional: bool,
        knows_weight: bool,
    ) -> Result<[usize; 2], Message> {
        let mut candidates =
            free.iter().copied().filter(|&it| !self.heading_is(it, Heading::is_weight_word));
        let [Some(source), Some(target)] = given.map(|end| end.or_else(|| candidates.next()))
        else {
            let cause = self.with_listing("an edge takes two columns, and the table has fewer");
            let cause = if self.is_typed { cause.into() } else { cause.give("delimiter", ()) };
            return Err(cause.give("points", true).when("if it holds points"));
        };
        let others: Vec<usize> = candidates.collect();
        free.retain(|&column| column != source && column != target);
        let kinds = [source, target].map(|end| self.kinds[end]);
        let is_place = |heading: &Heading| [heading.place(), heading.axis()] != [[false; 2]; 2];
        let is_matrix = given == [None; 2] && (self.is_labelled_matrix() || self.is_small_matrix());
        let are_coordinates = kinds.contains(&Kind::Decimal) || kinds.contains(&Kind::List);
        let doubt = if given != [None; 2] {
            None
        } else if is_matrix {
            Some("this is a square matrix, not a list of edges")
        } else if are_coordinates || self.heading_is(source, is_place) {
            Some("the first two columns look like coordinates, not vertices")
        } else if kinds.contains(&Kind::Integer) && kinds.contains(&Kind::Text) {
            Some("one of the first two columns holds numbers, and the other names")
        } else if !is_positional {
            let are_only_names =
                kinds == [Kind::Text; 2] && others.iter().all(|&it| self.kinds[it] != Kind::Text);
            let has_row_id = self.heading_is(source, Heading::is_id)
                && !self.heading_is(target, Heading::is_id)
                && !free.is_empty();
            (has_row_id || !others.is_empty() && !are_only_names)
                .then_some("no headings name the two ends of an edge")
        } else if others.len() > 2 || others.len() == 2 && self.counts_rows(source, false) {
            Some("without headings, it is not plain which columns are the ends of an edge")
        } else {
            let holds_attributes = |it| self.rows.iter().any(|row| row.cell(it).starts_with(b"{'"));
            let is_name = |&it: &usize| self.kinds[it] == Kind::Text && !holds_attributes(it);
            let has_third_name = !knows_weight && others.first().is_some_and(is_name);
            has_third_name
                .then_some("the third column holds text, so it is not plain which two are the ends")
        };
        let Some(doubt) = doubt else { return Ok([source, target]) };
        let mut advice = Message::from(self.with_listing(doubt));
        if !is_matrix {
            advice = match self.only_possible_ends(&[&[source, target], &others[..]].concat()) {
                Some(ends) => advice
                    .give("source_column", self.key(ends[0]))
                    .and("target_column", self.key(ends[1]))
                    .when("if the rows are edges"),
                None => advice
                    .give("source_column", "SOURCE")
                    .and("target_column", "TARGET")
                    .when("with those filled in, if the rows are edges"),
            };
        }
        advice = advice.give("points", true).when("if the rows are points");
        let has_only_numbers =
            self.kinds[1..].iter().all(|&it| it.is_number() || it == Kind::Empty);
        if is_matrix || has_only_numbers && self.width() > 3 {
            advice = advice.give("metric", "precomputed").when("if it is a matrix of distances");
        }
        if is_matrix && self.names.is_empty() && self.width() <= 4 {
            advice = advice
                .give("source_column", 0)
                .and("target_column", 1)
                .when("if the rows are edges after all");
        }
        Err(advice)
    }

    /// The two columns that could be ends, or else the one pair of them that shares vertices.
    fn only_possible_ends(&self, among: &[usize]) -> Option<[usize; 2]> {
        const MOST_COMPARED: usize = 30;
        let is_possible =
            |&column: &usize| matches!(self.kinds[column], Kind::Integer | Kind::Text);
        let possible = Vec::from_iter(among.iter().copied().filter(is_possible));
        if let [source, target] = possible[..] {
            return Some([source, target]);
        }
        let possible = Some(&possible).filter(|it| it.len() <= MOST_COMPARED)?;
        let pairs = (0..possible.len())
            .flat_map(|at| possible[at + 1..].iter().map(move |&target| [possible[at], target]));
        let mut sharing = pairs.filter(|&pair| self.share_vertices(pair));
        sharing.next().filter(|_| sharing.next().is_none())
    }

    /// Every weight is 1 only if no column could hold them.
    fn weight_among(&self, free: &[usize], is_positional: bool) -> Result<Option<usize>, Message> {
        const MOST_OFFERED: usize = 4;
        let those = |is_such: fn(&Heading) -> bool| {
            Vec::from_iter(free.iter().copied().filter(|&it| self.heading_is(it, is_such)))
        };
        let has_digits =
            |column| self.rows.iter().any(|row| row.cell(column).iter().any(u8::is_ascii_digit));
        let is_possible = |&column: &usize| {
            !self.heading_is(column, Heading::is_id)
                && match self.kinds[column] {
                    Kind::Text => has_digits(column),
                    kind => kind != Kind::Boolean && kind != Kind::List,
                }
        };
        let possible: Vec<usize> = free.iter().copied().filter(is_possible).collect();
        let likely = those(Heading::mentions_weight);
        let doubted = match (&those(Heading::is_weight)[..], &likely[..], &possible[..]) {
            (&[column], ..) => return Ok(Some(column)),
            (_, &[column], _)
                if self.heading_is(column, Heading::is_weight_word) || possible == likely =>
            {
                return Ok(Some(column));
            }
            (_, [], []) => return Ok(None),
            (_, _, &[column, ..])
                if is_positional || self.names.is_empty() && self.width() == 3 =>
            {
                return Ok(Some(column));
            }
            (_, [], _) => &possible,
            _ => &likely,
        };
        let cause =
            self.with_listing(format_args!("{} may hold the weights", self.listed(doubted)));
        let is_complete = |&&column: &&usize| {
            self.kinds[column].is_number() && self.cells(column).count() == self.rows.len()
        };
        let mut advice = Message::from(cause);
        match Vec::from_iter(doubted.iter().filter(is_complete))[..] {
            ref few if few.len() <= MOST_OFFERED => {
                for &&column in few {
                    advice = advice.give("weight_column", self.key(column));
                }
            }
            _ => advice = advice.give("weight_column", "WEIGHT").when("with that filled in"),
        }
        Err(advice.give("weight_column", "none").when("for weights of 1"))
    }
}

impl EdgeRoles {
    /// The cell of the source or the target, unless it stands for no vertex. A mark such as `NA` is
    /// Namibia among names, and a gap among numbers; `is_gap` is told which the column has.
    #[inline]
    pub fn end<'c>(
        &self,
        end: usize,
        cell: &'c [u8],
        is_gap: impl FnOnce(bool) -> bool,
    ) -> Result<&'c [u8], Message> {
        let is_marked = || cells::is_surely_missing(cell) || is_gap(self.has_numbered_ends[end]);
        if cell.is_empty() {
            return Err(
                "the end is missing, so it names no vertex; fill it in or remove the row".into()
            );
        } else if !self.takes_marks && cells::is_missing(cell) && is_marked() {
            spreadsheet_errors::refuse(cell)?;
            let cause =
                format!("{} stands for a missing end; fill it in or remove the row", quoted(cell));
            return Err(cause.give("missing", vec!["none".to_owned()]).when("if it is a name"));
        }
        Ok(cell)
    }

    /// `line` is what [`Decimals`] blames.
    #[inline]
    pub fn weight_of(cell: &[u8], decimals: &mut Decimals, line: usize) -> Result<Number, Message> {
        decimals.read(cell, line).map_err(|why| {
            let cause = match cells::is_missing(cell) {
                true => cells::missing_value(cell, "edge").into(),
                false => {
                    format!("the weight {why}").give("weight_column", ()).when("for another column")
                }
            };
            cause.give("weight_column", "none").when("for weights of 1")
        })
    }
}
