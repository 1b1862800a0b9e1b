//! Tables whose rows mean nothing without their header.

use docket_events::{Answer, QuestionId};

use super::answer::{self, Given};
use super::line::Statement;
use super::tokens::{Token, skip};

/// What each column stands for.
#[derive(Debug)]
pub enum Header {
    /// A column for each question.
    Questions(Vec<Option<QuestionId>>),
    /// A column for each answer, in which rows put a mark.
    Answers(Vec<Option<Answer>>),
}

fn cells(tokens: &[Token]) -> Vec<&[Token]> {
    let rule = ["|", ",", ";", " "]
        .into_iter()
        .find(|rule| tokens.iter().any(|t| t.is_stop_in(rule)));
    match rule {
        Some(rule) => tokens.split(|token| token.is_stop_in(rule)).collect(),
        None => tokens.chunks(1).collect(),
    }
}

impl Header {
    pub fn of(tokens: &[Token]) -> Option<Self> {
        let cells = cells(tokens);
        let ids: Vec<_> = cells
            .iter()
            .map(|cell| cell.first().and_then(Token::id))
            .collect();
        let is_ruled = tokens.iter().any(|token| token.is_stop_in("|"));
        if !tokens.iter().any(|token| token.answer().is_some()) {
            let count = ids.iter().flatten().count();
            return (count > 1 && (is_ruled || count + 2 >= ids.len()))
                .then_some(Self::Questions(ids));
        }
        let only_answer = |cell: &&[Token]| match cell {
            [word] | [_, word] if !word.is_mark() => word.answer(),
            _ => None,
        };
        let answers: Vec<_> = cells.iter().map(only_answer).collect();
        let has_both =
            answers.contains(&Some(Answer::Pass)) && answers.contains(&Some(Answer::Fail));
        let has_id = tokens.iter().any(|token| token.id().is_some());
        (has_both && !has_id).then_some(Self::Answers(answers))
    }

    /// What a row under this header says, if it fits.
    pub fn read(&self, tokens: &[Token]) -> Option<Vec<Statement>> {
        let cells = cells(tokens);
        match self {
            Self::Questions(ids) => {
                if ids.len() != cells.len()
                    || cells
                        .iter()
                        .any(|cell| cell.first().and_then(Token::id).is_some())
                {
                    return None;
                }
                let answered = ids.iter().zip(cells).filter_map(|(id, cell)| {
                    let given = answer::leading(skip(cell, Token::is_stop))?;
                    Some(Statement {
                        ids: vec![(*id)?],
                        given: Some(Given::weak(given.answer)),
                    })
                });
                Some(answered.collect::<Vec<_>>()).filter(|found| !found.is_empty())
            }
            Self::Answers(answers) => {
                let is_ticked = |cell: &[Token]| match skip(cell, Token::is_stop) {
                    [tick, rest @ ..] => {
                        (tick.is_mark() || tick.is_in("x yes y")) && rest.iter().all(Token::is_stop)
                    }
                    [] => false,
                };
                let ticked = answers
                    .iter()
                    .zip(&cells)
                    .filter(|(_, cell)| is_ticked(cell));
                // A cross under PASS is no pass.
                let marked = |cell: &[Token]| cell.iter().find_map(Token::answer);
                let answer = ticked
                    .filter_map(|(answer, cell)| match (*answer)? {
                        Answer::Pass => marked(cell).max(*answer),
                        other => Some(other),
                    })
                    .max()?;
                let id = tokens.iter().find_map(Token::id)?;
                Some(vec![Statement {
                    ids: vec![id],
                    given: Some(Given::firm(answer)),
                }])
            }
        }
    }
}
