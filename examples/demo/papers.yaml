# Six fictional papers for the demo. No experiment here was run, and every number is made up.

- file: laminar-support
  title: Laminar recordings trace prediction errors up the visual hierarchy
  year: 2019
  sections:
    Abstract: >-
      We recorded from five cortical areas of the macaque while it viewed regular and irregular sequences of
      gratings. Responses to predictable gratings were suppressed. Prediction errors arose in the superficial
      layers and were sent forward from each area to the next.
    Methods: >-
      Two macaques fixated a spot while gratings were flashed. Laminar probes recorded spikes and field
      potentials in V1, V2, V4, parietal cortex and prefrontal cortex. Conditions were compared with paired
      t-tests across 48 sessions.
    Results: >-
      Neurons fired 31% less to a predicted grating than to the same grating when it was unpredicted (p < 0.001).
      Beta oscillations in the deep layers carried predictions down to V1 before each expected stimulus (p = 0.002).
      When an expected grating was omitted, neurons responded at the moment that it was due (p = 0.004).

      Prediction error signals were strongest in neurons of layer 2/3 (p < 0.001). Gamma-band oscillations
      conveyed these errors in the feedforward direction (p = 0.001). The latency of the error response grew from
      62 ms in V1 to 148 ms in prefrontal cortex, and so was longer in each higher area (p < 0.001).

      We found prediction errors at all five levels of the hierarchy (each p < 0.01). They were present in the
      spiking of single neurons as well as in the local field potential.
    Discussion: >-
      These recordings show that prediction errors are passed up the cortical hierarchy. Every level appears to
      run the same predictive coding mechanism.
  figure:
    caption: Firing rates in V1. Responses to predicted gratings were weaker than responses to unpredicted ones.
    axis: Spikes per second
    bars: {Predicted: 22, Unpredicted: 32}

- file: interneuron-support
  title: Interneurons cancel expected tones in the auditory cortex of the mouse
  year: 2021
  sections:
    Abstract: >-
      Which cells remove the expected part of a sound? We imaged and silenced interneurons in mice that listened
      to tone sequences. Inhibition cancelled expected tones, and the remaining error travelled on to higher areas.
    Methods: >-
      We imaged 2,140 neurons in 14 mice with a two-photon microscope. Interneurons were silenced with light on
      half of the trials. We tested effects with mixed models.
    Results: >-
      Somatostatin interneurons suppressed the responses of pyramidal cells to predicted tones (p < 0.001).
      After an unexpected tone, VIP interneurons released pyramidal cells from inhibition (p = 0.003).
      Expectation did not sharpen the neural representation of the tones (p = 0.61).

      The mismatch response to a deviant tone spread from primary auditory cortex to higher auditory and frontal
      areas (p = 0.002). Neurons of the auditory thalamus relayed prediction errors to the cortex (p = 0.01).

      Prediction error responses persisted under anesthesia (p = 0.008). The same predictive coding was at work
      in hearing, vision and touch (each p < 0.05). However, only a small minority of neurons, 9%, signalled
      prediction errors.
    Discussion: >-
      A compact inhibitory circuit is enough to compare a sound with its prediction.
  figure:
    caption: Responses of pyramidal cells to predicted tones, with and without light on the interneurons.
    axis: Response (% change)
    bars: {Control: 11, Silenced: 27}

- file: null-results
  title: No sign of predictive coding in a large survey of cortical neurons
  year: 2023
  sections:
    Abstract: >-
      We tested the main claims of predictive coding in 18,000 neurons. With adaptation controlled, none of them
      held. Expected stimuli were not suppressed, and no error signal ascended the hierarchy.
    Methods: >-
      High-density probes recorded from eight areas in 22 mice. Each stimulus was shown equally often as an
      expected and as an unexpected item. The analysis was fixed before the data were collected.
    Results: >-
      Neural responses to predicted stimuli were no weaker than responses to unpredicted stimuli (p = 0.72).
      Omissions of an expected stimulus evoked no response in any area (p = 0.55). Neither alpha nor beta
      oscillations carried any information about the prediction (p = 0.48).

      Neurons in layer 2/3 did not signal prediction errors (p = 0.66). Gamma oscillations were unrelated to
      prediction errors (p = 0.81). Granger causality in the feedforward direction did not rise after unexpected
      stimuli (p = 0.39).

      Prediction errors were absent from seven of the eight levels of the hierarchy. We found no prediction
      errors in primary visual cortex (p = 0.9).
    Discussion: >-
      We found no evidence that prediction errors are passed forward to higher areas. Sensory cortex seems to
      represent the stimulus, whatever the animal expects.
  figure:
    caption: Firing rates for expected and unexpected stimuli. The two did not differ.
    axis: Spikes per second
    bars: {Expected: 19, Unexpected: 19}

- file: feedback-errors
  title: Surprise begins in frontal cortex and flows backward
  year: 2024
  sections:
    Abstract: >-
      Intracranial recordings in people contradict the textbook direction of prediction errors. Errors began in
      frontal cortex and descended from there, and expected sounds were amplified.
    Methods: >-
      Sixteen patients with implanted electrodes listened to melodies in which some notes broke the pattern.
      We compared conditions with permutation tests.
    Results: >-
      Neural responses were larger, not smaller, when a note was predicted (p = 0.003). Expectation sharpened the
      neural representation of the note (p = 0.02). Attention had no effect on the gain of prediction errors (p = 0.58).

      Prediction errors were carried by descending feedback connections (p < 0.001). Error responses came earlier
      in higher areas than in lower areas (p = 0.001). Mismatch responses did not travel from auditory cortex to
      higher areas (p = 0.44).

      Predictive processing was confined to the top of the cortical hierarchy. Prediction error responses
      vanished when the patients fell asleep (p < 0.001).
    Discussion: >-
      Surprise may be a judgement made by frontal cortex, which then informs the senses.
  figure:
    caption: Onset of the response to a wrong note in three regions.
    axis: Latency (ms)
    bars: {Frontal: 95, Parietal: 130, Auditory: 170}

- file: local-not-global
  title: Local and global oddballs part ways in the cortical hierarchy
  year: 2025
  sections:
    Abstract: >-
      We compared two kinds of surprise in the same neurons. Local oddballs behaved as predictive coding expects,
      but global oddballs did not.
    Methods: >-
      Three monkeys heard sequences of four tones. The last tone could differ from the three before it, or could
      break the rule of the block. We recorded from six areas with laminar probes.
    Results: >-
      In the local oddball condition, neural responses were reduced when the tone was predicted (p < 0.001).
      Prediction errors to local oddballs were passed forward from auditory cortex to higher areas (p < 0.001).
      Gamma oscillations carried the feedforward error signal for local oddballs (p = 0.002). Local oddballs evoked
      prediction errors at every level of the hierarchy (each p < 0.01).

      In the global oddball condition, neural responses were not reduced when the tone was predicted (p = 0.64).
      Prediction errors to global oddballs were not passed forward to higher areas (p = 0.52). For global oddballs,
      gamma oscillations carried no feedforward error signal (p = 0.77). Prediction errors to global oddballs were
      absent from five of the six levels of the hierarchy.
    Discussion: >-
      Much of what is taken for predictive coding may be adaptation, which acts over short times only.
  figure:
    caption: Size of the response to each kind of oddball in auditory cortex.
    axis: Response (% change)
    bars: {Local: 41, Global: 2}

- file: off-topic
  title: Salt slows the rise of sourdough
  year: 2022
  sections:
    Abstract: >-
      Bakers add salt for taste, but it also acts on the yeast. We measured how it changes the rise of a dough.
    Methods: >-
      We mixed 60 doughs from one flour and one starter, with 0%, 2% or 4% salt. A camera recorded their height for
      twelve hours at 24 degrees.
    Results: >-
      Salt suppressed the activity of the yeast (p < 0.001). The response to a second feeding was reduced in salted
      dough (p = 0.01). Our model predicted the final height with an error of 4%. Acidity did not differ between
      the upper and lower layers of the dough (p = 0.4).
    Discussion: >-
      Two percent of salt costs about an hour of rising time, and gives a firmer crumb.
  figure:
    caption: Height of the dough after six hours, by its share of salt.
    axis: Height (mm)
    bars: {0%: 88, 2%: 71, 4%: 43}
