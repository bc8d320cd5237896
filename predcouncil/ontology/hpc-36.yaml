# Factor names, numbers, scopes and evidence tags follow Nejat, Maier, Spencer-Smith and Bastos (2026),
# arXiv:2606.05206. The definitions, claims and opposites are this project's wording.
name: hpc-36
title: Hierarchical predictive coding

contexts:
  - id: LO
    name: local oddball
    definition: A stimulus that differs from the ones just before it, as in AAAB. Adaptation alone can produce a response to it.
  - id: GO
    name: global oddball
    definition: A stimulus that breaks a learned sequence rule, as in AAAA after many AAAB. Adaptation cannot explain a response to it.

hypotheses:
  - {id: H1, name: Predictive Suppression, definition: Predictions dampen the neural response to input that was expected.}
  - {id: H2, name: Feedforward Error Propagation, definition: What was not predicted travels up the hierarchy as an error signal.}
  - {id: H3, name: Ubiquity, definition: "One predictive mechanism serves across areas, senses, species and states."}

factors:
  - number: 1
    name: Subtractive Inhibition (SST)
    hypothesis: H1
    definition: Somatostatin interneurons subtract the predicted part of a cell's input.
    claim: Somatostatin (SST) interneurons subtract predicted input by inhibition.
    opposite: Somatostatin (SST) interneurons do not subtract predicted input.
    evidence: quantitative
  - number: 2
    name: Divisive Inhibition (PV)
    hypothesis: H1
    definition: Parvalbumin interneurons scale down the gain of responses to predicted input.
    claim: Parvalbumin (PV) interneurons divisively reduce the gain of predicted input.
    opposite: Parvalbumin (PV) interneurons do not divisively reduce the gain of predicted input.
    evidence: quantitative
  - number: 3
    name: Inhibition (GABA)
    hypothesis: H1
    definition: Predicted input is cancelled through GABA receptors and their chloride currents.
    claim: Inhibitory interneurons suppress predicted input.
    opposite: Inhibitory interneurons do not suppress predicted input.
    evidence: quantitative
  - number: 4
    name: Habituation to Sequence
    hypothesis: H1
    definition: A local oddball evokes less once its sequence is familiar than when it is new.
    claim: Habituation to a sequence reduces the response to its oddball.
    opposite: Habituation to a sequence does not reduce the response to its oddball.
    contexts: [LO]
    evidence: quantitative
  - number: 5
    name: Synaptic Depression (Adaptation)
    hypothesis: H1
    definition: Repeating a stimulus tires the synapses that carry it, with no prediction needed.
    claim: Repeating a stimulus weakens responses through passive synaptic adaptation.
    opposite: Repeating a stimulus does not weaken responses through passive synaptic adaptation.
    contexts: [LO]
    evidence: quantitative
  - number: 6
    name: Activity Suppression
    hypothesis: H1
    definition: Neurons fire less for a stimulus that was expected than for one that was not.
    claim: Expected stimuli evoke less neural activity than unexpected stimuli.
    opposite: Expected stimuli do not evoke less neural activity than unexpected stimuli.
    evidence: quantitative
  - number: 7
    name: Selective Sharpening
    hypothesis: H1
    definition: Expectation silences poorly tuned neurons, so the expected stimulus is coded more cleanly.
    claim: Expectation sharpens the neural representation of a stimulus.
    opposite: Expectation does not sharpen the neural representation of a stimulus.
    evidence: quantitative
  - number: 8
    name: Alpha/Beta Mediated Suppression
    hypothesis: H1
    definition: Rhythms of about 8 to 30 Hz convey predictions and hold error signals down.
    claim: Alpha/beta oscillations carry predictions that suppress error signals.
    opposite: Alpha/beta oscillations do not carry predictions that suppress error signals.
    evidence: quantitative
  - number: 9
    name: VIP-Mediated Disinhibition
    hypothesis: H1
    definition: When a prediction fails, VIP cells silence other interneurons and so release pyramidal cells.
    claim: VIP interneurons disinhibit pyramidal cells when a stimulus is unexpected.
    opposite: VIP interneurons do not disinhibit pyramidal cells when a stimulus is unexpected.
    evidence: qualitative
  - number: 10
    name: Precision Weighting (Gain)
    hypothesis: H1
    definition: Top-down signals turn up error units whose input is attended or reliable.
    claim: Precision or attention sets the gain of prediction errors.
    opposite: Precision or attention does not set the gain of prediction errors.
    evidence: qualitative
  - number: 11
    name: E/I Balance Shift
    hypothesis: H1
    definition: Predictable input tips a circuit toward inhibition, which lowers its firing.
    claim: Inhibition rises to balance excitation when input is predictable.
    opposite: Inhibition does not rise to balance excitation when input is predictable.
    evidence: quantitative
  - number: 12
    name: Omission Response
    hypothesis: H1
    definition: The brain produces a signal of its own when an expected stimulus fails to come.
    claim: Omitting an expected stimulus evokes a neural response.
    opposite: Omitting an expected stimulus evokes no neural response.
    evidence: quantitative
  - number: 13
    name: Feedforward Deviance Detection
    hypothesis: H2
    definition: A deviant is detected early in the hierarchy, and the mismatch signal ascends from there.
    claim: Neurons detect deviations from expectation and signal the mismatch forward.
    opposite: Neurons do not detect deviations from expectation and signal the mismatch forward.
    evidence: quantitative
  - number: 14
    name: Feedforward AMPA
    hypothesis: H2
    definition: Fast AMPA currents deliver the error signal to the next area.
    claim: AMPA receptors mediate feedforward prediction error signals.
    opposite: AMPA receptors do not mediate feedforward prediction error signals.
    evidence: quantitative
  - number: 15
    name: Feedforward NMDA
    hypothesis: H2
    definition: NMDA currents and the bursts that they cause boost errors on their way up.
    claim: NMDA receptors amplify feedforward prediction error signals.
    opposite: NMDA receptors do not amplify feedforward prediction error signals.
    evidence: quantitative
  - number: 16
    name: Feedforward Ascending Gamma
    hypothesis: H2
    definition: Rhythms of about 30 to 90 Hz bundle error signals for the trip to higher areas.
    claim: Gamma oscillations carry feedforward prediction errors.
    opposite: Gamma oscillations do not carry feedforward prediction errors.
    evidence: quantitative
  - number: 17
    name: Absence of Feedback Error
    hypothesis: H2
    definition: Errors use ascending connections only; descending ones are left to predictions.
    claim: Prediction errors travel in feedforward connections only.
    opposite: Prediction errors are also carried by feedback connections or stay local.
    evidence: quantitative
  - number: 18
    name: Feedforward Non-local Supragranular Activity (L2/3)
    hypothesis: H2
    definition: Error neurons sit in layers 2 and 3 and project to the next area.
    claim: Layer 2/3 neurons signal prediction errors.
    opposite: Layer 2/3 neurons do not signal prediction errors.
    evidence: quantitative
  - number: 19
    name: Feedforward Non-local Granular Activity (L4)
    hypothesis: H2
    definition: Errors from a lower area enter a column through its granular layer.
    claim: Ascending prediction errors arrive in layer 4.
    opposite: Ascending prediction errors do not arrive in layer 4.
    evidence: quantitative
  - number: 20
    name: Feedforward Non-local Directed Connectivity
    hypothesis: H2
    definition: Granger causality, transfer entropy or a like measure shows errors flowing upward.
    claim: Unexpected stimuli increase feedforward Granger causality or directed connectivity.
    opposite: Unexpected stimuli do not increase feedforward Granger causality or directed connectivity.
    evidence: quantitative
  - number: 21
    name: Feedforward Non-local Activation
    hypothesis: H2
    definition: Activity after a surprise traces the ascending pathway, area by area.
    claim: Unexpected stimuli activate successively higher areas of the cortical hierarchy.
    opposite: Unexpected stimuli do not activate successively higher areas of the cortical hierarchy.
    evidence: quantitative
  - number: 22
    name: Ascending Latency Shift
    hypothesis: H2
    definition: Each step up the hierarchy adds delay to the error response.
    claim: Prediction error responses come later at each higher level of the hierarchy.
    opposite: Prediction error responses do not come later at each higher level of the hierarchy.
    evidence: quantitative
  - number: 23
    name: Feedforward Error Propagation
    hypothesis: H2
    definition: Ascending pathways are the main route that prediction errors take.
    claim: Prediction errors are fed forward up the cortical hierarchy.
    opposite: Prediction errors are not fed forward up the cortical hierarchy.
    evidence: qualitative
  - number: 24
    name: Subcortical Feedforward Relaying
    hypothesis: H2
    definition: The thalamus or basal ganglia produce or pass on errors bound for the cortex.
    claim: The thalamus or basal ganglia relay prediction errors to the cortex.
    opposite: The thalamus and basal ganglia do not relay prediction errors to the cortex.
    evidence: quantitative
  - number: 25
    name: Canonical Microcircuit Ubiquity
    hypothesis: H3
    definition: Errors in upper layers and predictions in deep ones form a motif that most areas repeat.
    claim: A canonical cortical circuit has errors in superficial layers and predictions in deep layers.
    opposite: Cortical circuits do not have errors in superficial layers and predictions in deep layers.
    evidence: qualitative
  - number: 26
    name: Hierarchical Mechanism Invariance
    hypothesis: H3
    definition: Predictive coding works alike from primary sensory to prefrontal cortex.
    claim: The same predictive mechanism operates at every level of the cortical hierarchy.
    opposite: The predictive mechanism differs between levels of the cortical hierarchy.
    evidence: qualitative
  - number: 27
    name: Hierarchical Activity Ubiquity
    hypothesis: H3
    definition: Error activity can be found at nearly every level of the hierarchy.
    claim: Prediction error activity is found at most levels of the hierarchy.
    opposite: Prediction error activity is restricted to a few areas.
    evidence: quantitative
  - number: 28
    name: Hierarchical CSD Ubiquity
    hypothesis: H3
    definition: The laminar pattern of current sinks and sources looks alike at most levels.
    claim: Laminar current source density profiles are similar across cortical areas.
    opposite: Laminar current source density profiles differ between cortical areas.
    evidence: quantitative
  - number: 29
    name: Cross-Scale Hierarchical Ubiquity
    hypothesis: H3
    definition: The effect shows at every scale of recording, from single cells to field potentials.
    claim: Prediction errors appear in both single-neuron spiking and local field potentials.
    opposite: Prediction errors appear in local field potentials but not in single-neuron spiking.
    evidence: methodological
  - number: 30
    name: Hierarchical Presence (V1-PFC)
    hypothesis: H3
    definition: Low, middle and high areas, such as V1, V4 and prefrontal cortex, all show the mechanism.
    claim: Prediction errors are found from primary sensory cortex to prefrontal cortex.
    opposite: Prediction errors are absent from primary sensory cortex or from prefrontal cortex.
    evidence: qualitative
  - number: 31
    name: Cross-Modal Ubiquity
    hypothesis: H3
    definition: Vision, hearing and touch all use the mechanism.
    claim: Predictive coding applies to several senses, such as vision and hearing.
    opposite: Predictive coding is limited to a single sensory modality.
    evidence: qualitative
  - number: 32
    name: Interspecies Hierarchical Ubiquity
    hypothesis: H3
    definition: The mechanism is conserved between species such as mice and primates.
    claim: Prediction error responses are similar across species, such as mice and monkeys.
    opposite: Prediction error responses differ between species, such as mice and monkeys.
    evidence: qualitative
  - number: 33
    name: Temporal Stability of Ubiquity
    hypothesis: H3
    definition: The mechanism lasts through long recordings and is no passing effect.
    claim: Prediction error responses remain stable over long recording sessions.
    opposite: Prediction error responses fade away over long recording sessions.
    evidence: quantitative
  - number: 34
    name: Hierarchical Order Stability
    hypothesis: H3
    definition: The mechanism belongs to neither the bottom nor the top of the hierarchy alone.
    claim: Predictive processing is distributed over both lower and higher cortical areas.
    opposite: Predictive processing is confined to one end of the cortical hierarchy.
    evidence: qualitative
  - number: 35
    name: Population-Wide Ubiquity
    hypothesis: H3
    definition: Many cell types and populations take part, not one special class.
    claim: Many different cell types and neural populations signal prediction errors.
    opposite: Only a small minority of neurons signal prediction errors.
    evidence: qualitative
  - number: 36
    name: State-Independent Ubiquity
    hypothesis: H3
    definition: The mechanism works in waking, in sleep and under anaesthesia.
    claim: Prediction error responses persist during sleep or anesthesia.
    opposite: Prediction error responses disappear during sleep or anesthesia.
    evidence: qualitative
