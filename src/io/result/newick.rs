//! A forest or its dendrogram as one Newick tree, since many programs read no more than one. Every
//! vertex is a leaf, since they drop the name of an inner node or take it for a confidence.

use crate::io::listing::Value;
use crate::io::output::Destination;
use crate::io::pieces::write_pieces;
use crate::message::quoted;
use crate::model::{Forest, Labels};
use crate::progress::Progress;
use crate::{Error, Result};

#[derive(Clone, Copy)]
enum Token {
    Open,
    Comma,
    Close,
    Leaf(u32),
    Length(Value<'static>),
    End,
    /// One that is still to be spelt out, and the node above it.
    Node(usize, usize),
}

/// Each edge is a branch of its weight. A vertex inside the tree hangs from its place by a branch of 0,
/// which GrapeTree draws as one node.
pub fn write_forest(
    forest: &Forest,
    labels: &Labels,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let ends = |edge: usize| [forest.u[edge], forest.v[edge]].map(|end| end as usize);
    let mut incident =
        Vec::from_iter((0..forest.u.len()).flat_map(|edge| ends(edge).map(|end| (end, edge))));
    rayon::slice::ParallelSliceMut::par_sort_unstable(&mut incident[..]);
    let spell = |vertex: usize, above: usize, out: &mut Vec<Token>| {
        let own = &incident[incident.partition_point(|it| it.0 < vertex)..];
        out.extend([Token::Open, Token::Leaf(vertex as u32), Token::Length(Value::Integer(0))]);
        for &(_, edge) in own.iter().take_while(|it| it.0 == vertex) {
            let other = ends(edge)[0] + ends(edge)[1] - vertex;
            if other != above {
                out.extend([
                    Token::Comma,
                    Token::Node(other, vertex),
                    Token::Length(Value::of_weight(&forest.weights, edge)),
                ]);
            }
        }
        match out.len() == 3 && above != vertex {
            true => *out = vec![Token::Leaf(vertex as u32)],
            false => out.push(Token::Close),
        }
    };
    let mut trees = 0..;
    let is_lowest = |&(_, &tree): &(usize, &u32)| tree == trees.start && trees.next().is_some();
    let roots = forest.components.iter().enumerate().filter(is_lowest).map(|(vertex, _)| vertex);
    let weights = forest.weights.to_f64();
    let length = beyond(weights.into_iter().map(f64::abs));
    write(roots.map(|root| (root, length)).collect(), spell, labels, destination, progress)
}

/// A branch's length is the difference of the heights at its ends, and leaves are at 0.
pub fn write_dendrogram(
    linkage: &[[f64; 4]],
    labels: &Labels,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    let points = linkage.len() + 1;
    let row = |node: usize| node.checked_sub(points).map(|row| linkage[row]);
    let height = |node: usize| row(node).map_or(0.0, |row| row[2]);
    let spell = |node: usize, _, out: &mut Vec<Token>| match row(node) {
        None => out.push(Token::Leaf(node as u32)),
        Some([left, right, own, _]) => {
            let branch = |child: f64| {
                [
                    Token::Node(child as usize, node),
                    Token::Length(Value::Decimal(own - height(child as usize))),
                ]
            };
            out.extend(
                [
                    &[Token::Open][..],
                    &branch(left),
                    &[Token::Comma],
                    &branch(right),
                    &[Token::Close],
                ]
                .concat(),
            );
        }
    };
    // Separate trees merge at no finite height.
    let joins = linkage
        .iter()
        .filter(|row| row[2].is_infinite())
        .flat_map(|row| [row[0] as usize, row[1] as usize]);
    let roots = joins.chain([2 * points - 2]).filter(|&node| height(node).is_finite());
    let top = beyond(linkage.iter().map(|row| row[2]));
    let roots = roots.map(|root| (root, top - height(root)));
    write(roots.collect(), spell, labels, destination, progress)
}

/// Twice the greatest finite one of these lengths, or 1 if none is above 0.
fn beyond(lengths: impl Iterator<Item = f64>) -> f64 {
    let greatest = lengths.filter(|it| it.is_finite()).fold(0.0, f64::max);
    if greatest > 0.0 { (2.0 * greatest).min(f64::MAX) } else { 1.0 }
}

/// Several `roots` hang from a common one, by branches of their lengths. `spell` gives a node's tokens.
/// There is no recursion, since a tree may be a path.
fn write(
    roots: Vec<(usize, f64)>,
    spell: impl Fn(usize, usize, &mut Vec<Token>),
    labels: &Labels,
    destination: &Destination,
    progress: &dyn Progress,
) -> Result<()> {
    if let Labels::Names(names) = labels
        && let Some(name) = names.iter().find(|name| name.contains(['\n', '\r']))
    {
        let cause = format!("Newick cannot hold the line break in the name {}", quoted(name));
        return Err(Error::refused(cause + "; write .graphml instead"));
    }
    let mut spelt = match roots[..] {
        [] => Vec::new(),
        [(root, _)] => vec![Token::Node(root, root), Token::End],
        _ => {
            progress.say(format!(
                "no edge joins the {} trees, so in Newick they hang from one root by long branches",
                roots.len()
            ));
            let branch = |&(root, length): &(usize, f64)| {
                [Token::Comma, Token::Node(root, usize::MAX), Token::Length(Value::Decimal(length))]
            };
            let branches = roots.iter().flat_map(branch).skip(1);
            [Token::Open].into_iter().chain(branches).chain([Token::Close, Token::End]).collect()
        }
    };
    let (mut tokens, mut pending) = (Vec::new(), Vec::from_iter(spelt.drain(..).rev()));
    while let Some(token) = pending.pop() {
        let Token::Node(node, above) = token else {
            tokens.push(token);
            continue;
        };
        spell(node, above, &mut spelt);
        pending.extend(spelt.drain(..).rev());
    }
    write_pieces(destination, b"", tokens.len(), progress, |places, out| {
        for token in &tokens[places] {
            match *token {
                Token::Open => out.push(b'('),
                Token::Comma => out.push(b','),
                Token::Close => out.push(b')'),
                Token::End => out.extend_from_slice(b";\n"),
                Token::Leaf(vertex) => Value::of_label(labels.of(vertex)).push(out, push_name),
                Token::Length(length) => {
                    out.push(b':');
                    length.push(out, push_name);
                }
                Token::Node(..) => unreachable!("every node is spelt out"),
            }
        }
    })
}

/// Quotes are left off where they can be, since GrapeTree and ete3 keep them as part of the name. That
/// goes for `_` too, which DendroPy then reads as a blank unless it is told to preserve it.
fn push_name(out: &mut Vec<u8>, name: &str) {
    let is_plain = |letter: char| {
        !(letter.is_whitespace() || letter.is_control() || "()[]{}':;,=\"\\".contains(letter))
    };
    match !name.is_empty() && name.chars().all(is_plain) {
        true => out.extend_from_slice(name.as_bytes()),
        false => out.extend_from_slice(format!("'{}'", name.replace('\'', "''")).as_bytes()),
    }
}
